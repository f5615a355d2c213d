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

CodeBuilder emit_variant(const Graph& graph, const Operator& variant, Staging staging,
                         const Bindings& bindings) {
  if (variant.is<HbcAttributes>()) {
    return emit_hbc_for_host(graph, variant, bindings);
  }
  HostEmitter emitter(graph, variant, bindings);
  if (graph.type_of(variant.result).elements() == 0) return std::move(emitter.code());
  if (variant.is_matrix()) {
    emit_matrix_operator(emitter, staging);
  } else {
    emit_vector_operator(emitter);
  }
  if (variant.cast) {
    emitter.cast(emitter.result(), variant.cast->attributes,
                 {.immediate = bindings.cast_scale, .checked = bindings.check_scale});
  }
  return std::move(emitter.code());
}

bool is_direct_conv(const Operator& variant) {
  const auto* conv = std::get_if<ConvAttributes>(&variant.attributes);
  return conv != nullptr && conv->algorithm == Algorithm::direct;
}

/// The host's time for the copy alone.
int64_t least_gathering_cycles(const Graph& graph, const Architecture& arch, const Operator& variant) {
  const int64_t filters =
      graph.image_shape(variant, variant.result)[1] / std::get<ConvAttributes>(variant.attributes).groups;
  return from_host_cycles(arch,
                          2 * real(mac_count(graph, variant) / filters) / arch.host.operations_per_cycle);
}

Blocking pinned_blocking(const Operator& variant, const Convolve& work) {
  const BlockChoice& choice = variant.pinned_blocks.value();
  return {std::min(choice.sizes[0], work.m()), std::min(choice.sizes[1], work.n),
          std::min(choice.sizes[2], work.k()), choice.n_outermost};
}

}  // namespace

DramPlanner::Blocked DramPlanner::block(const Operator& variant, const Convolve& work) {
  if (variant.pinned_blocks) {
    const ArrayJob job{work, pinned_blocking(variant, work)};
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

std::optional<DramPlan> DramPlanner::plan_variant(const Operator& variant, Unit unit, Staging staging) {
  const CodeBuilder trial =
      emit_variant(graph_, variant, staging, {.operands = std::vector<int64_t>(variant.operands().size())});
  DramPlan plan{variant.operands(), trial.scratch_bytes()};
  std::vector<Blocking> blockings;
  for (const Instruction& instruction : trial.code()) {
    const Convolve* work = unit == Unit::array ? convolution_in(instruction.operation) : nullptr;
    const Blocked blocked = work != nullptr ? block(variant, *work) : Blocked();
    if (work != nullptr && !blocked.blocking) return std::nullopt;
    if (blocked.blocking) blockings.push_back(*blocked.blocking);
    const int64_t cycles = work != nullptr ? job_handling_cycles(arch_) + blocked.cycles
                                           : host_cycles(arch_, instruction.operation);
    plan.estimated_cycles = add_cycles(plan.estimated_cycles, cycles);
  }
  if (!blockings.empty()) {
    plan.blocks = {{blockings[0].m, blockings[0].n, blockings[0].k}, blockings[0].n_outermost};
  }
  plan.emit = [&graph = graph_, variant, staging, blockings](const Bindings& bindings) {
    std::vector<Instruction> code = emit_variant(graph, variant, staging, bindings).code();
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
  const auto consider = [&](const Operator& variant, Staging staging) {
    std::optional<DramPlan> plan = plan_variant(variant, unit, staging);
    if (plan && (!best || plan->estimated_cycles < best->estimated_cycles)) best = std::move(plan);
  };
  for (const Operator& variant : variants_of(graph_, op)) {
    consider(variant, Staging::none);
    if (unit != Unit::array || !is_direct_conv(variant)) continue;
    if (has_channels_last(variant)) consider(variant, Staging::channels_first);
    if (!best || least_gathering_cycles(graph_, arch_, variant) < best->estimated_cycles / 2) {
      consider(variant, Staging::windows);
    }
  }
  if (best) return std::move(*best);
  throw DoesNotFit(fmt::format(
      "{}: {} '{}' does not fit: a block of its plan is larger than half of one of the array's buffers",
      to_string(op.location), op.kind(), op.name));
}

}  // namespace tilesim
