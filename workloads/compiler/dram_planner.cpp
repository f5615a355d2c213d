#include "workloads/compiler/dram_planner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/cost/array_cost.hpp"
#include "models/cost/host_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/array/blocking.hpp"
#include "workloads/drivers/host/vector_operators.hpp"
#include "workloads/drivers/planner.hpp"
#include "workloads/drivers/tile/hbc/driver.hpp"
#include "workloads/graph/shapes.hpp"

namespace tilesim {
namespace {

CodeBuilder write(const Graph& graph, const Operator& form, Staging staging, const Bindings& bindings) {
  if (form.is<HbcAttributes>()) {
    return write_hbc_for_host(graph, form, bindings);
  }
  HostWriter writer(graph, form, bindings);
  if (graph.type_of(form.result).elements() == 0) return std::move(writer.code());
  if (form.is_matrix()) {
    write_matrix_operator(writer, staging);
  } else {
    write_vector_operator(writer);
  }
  if (form.cast) {
    writer.cast(writer.result(), form.cast->attributes,
                {.immediate = bindings.cast_scale, .checked = bindings.check_scale});
  }
  return std::move(writer.code());
}

bool is_direct_conv(const Operator& form) {
  const auto* conv = std::get_if<ConvAttributes>(&form.attributes);
  return conv != nullptr && conv->algorithm == Algorithm::direct;
}

/// The host's time for the copy alone.
int64_t least_gathering_cycles(const Graph& graph, const Architecture& arch, const Operator& form) {
  const int64_t filters =
      graph.image_shape(form, form.result)[1] / std::get<ConvAttributes>(form.attributes).groups;
  return from_host_cycles(arch, 2 * real(mac_count(graph, form) / filters) / arch.host.operations_per_cycle);
}

Blocking pinned_blocking(const Operator& form, const Convolve& work) {
  const BlockChoice& choice = form.pinned_blocks.value();
  return {std::min(choice.sizes[0], work.pixels()), std::min(choice.sizes[1], work.filters),
          std::min(choice.sizes[2], work.terms()), choice.filters_outermost};
}

}  // namespace

DramPlanner::Blocked DramPlanner::block(const Operator& form, const Convolve& work) {
  if (form.pinned_blocks) {
    const ArrayJob job{work, pinned_blocking(form, work)};
    return fits_banks(arch_.array, job) ? Blocked{job.blocking, job_cycles(arch_, job)} : Blocked();
  }
  ArrayJob job{work};
  for (Typed* operand : {&job.work.input, &job.work.filter, &job.work.result}) operand->at.address = 0;
  const auto [entry, is_new] = solved_.try_emplace(to_registers(job));
  if (is_new) entry->second.blocking = choose_blocking(arch_, work);
  if (is_new && entry->second.blocking) {
    entry->second.cycles = job_cycles(arch_, {work, entry->second.blocking.value()});
  }
  return entry->second;
}

std::optional<DramPlan> DramPlanner::plan_form(const Operator& form, Unit unit, Staging staging) {
  const CodeBuilder trial =
      write(graph_, form, staging, {.operands = std::vector<int64_t>(form.operands().size())});
  DramPlan plan{form.operands(), trial.scratch_bytes()};
  std::vector<Blocking> blockings;
  for (const Instruction& instruction : trial.code()) {
    const Convolve* work = unit == Unit::array ? convolution_in(instruction.operation) : nullptr;
    const Blocked blocked = work != nullptr ? block(form, *work) : Blocked();
    if (work != nullptr && !blocked.blocking) return std::nullopt;
    if (blocked.blocking) blockings.push_back(*blocked.blocking);
    const int64_t cycles = work != nullptr ? job_handling_cycles(arch_) + blocked.cycles
                                           : host_cycles(arch_, instruction.operation);
    plan.estimated_cycles = add_cycles(plan.estimated_cycles, cycles);
  }
  if (!blockings.empty()) {
    plan.blocks = {{blockings[0].pixels, blockings[0].filters, blockings[0].terms},
                   blockings[0].filters_outermost};
  }
  plan.emit = [&graph = graph_, form, staging, blockings](const Bindings& bindings) {
    std::vector<Instruction> code = write(graph, form, staging, bindings).code();
    auto next = blockings.begin();
    for (Instruction& instruction : code) {
      const auto* work = std::get_if<Convolve>(&instruction.operation);
      if (work != nullptr && next != blockings.end()) instruction.operation = ArrayJob{*work, *next++};
    }
    return code;
  };
  return plan;
}

DramPlan DramPlanner::plan(const Operator& op, Unit unit) {
  std::optional<DramPlan> best;
  const auto consider = [&](const Operator& form, Staging staging) {
    std::optional<DramPlan> plan = plan_form(form, unit, staging);
    if (plan && (!best || plan->estimated_cycles < best->estimated_cycles)) best = std::move(plan);
  };
  for (const Operator& form : forms_of(graph_, op)) {
    consider(form, Staging::none);
    if (unit != Unit::array || !is_direct_conv(form)) continue;
    if (has_channels_last(form)) consider(form, Staging::channels_first);
    if (!best || least_gathering_cycles(graph_, arch_, form) < best->estimated_cycles / 2) {
      consider(form, Staging::windows);
    }
  }
  if (best) return std::move(*best);
  throw DoesNotFit(fmt::format(
      "{}: {} '{}' does not fit: a block of its plan is larger than half of one of the array's buffers",
      to_string(op.location), op.kind(), op.name));
}

}  // namespace tilesim
