#include "workloads/drivers/host/driver.hpp"

#include <map>

#include "isa/array_registers.hpp"
#include "models/cost/array_cost.hpp"
#include "models/cost/host_cost.hpp"
#include "workloads/drivers/array/blocking.hpp"
#include "workloads/drivers/common/product_operand.hpp"
#include "workloads/drivers/plan.hpp"
#include "workloads/ops/contraction.hpp"

namespace tilesim {
namespace {

/// Returns the host's time for the im2col copy alone.
int64_t least_im2col_cycles(const PlanRequest& request) {
  const Operator& op = request.op;
  const int64_t n = request.graph.image_shape(op, op.result())[1] / op.as<ConvAttributes>().groups;
  return from_host_cycles(
      request.arch, 2 * real(mac_count(request.graph, op) / n) / request.arch.host.operations_per_cycle);
}

std::optional<Blocking> blocking_for(const PlanRequest& request, const Convolve& work) {
  const std::optional<BlockChoice>& pinned = request.op.hints.blocks;
  if (!pinned) return choose_blocking(request.arch, work);
  const Blocking blocking{std::min(pinned->sizes[0], work.m()), std::min(pinned->sizes[1], work.n),
                          std::min(round_up(pinned->sizes[2], terms_grain(work)), work.k()),
                          pinned->n_outermost};
  return fits_banks(request.arch.array, {work, blocking}) ? std::optional(blocking) : std::nullopt;
}

/// Hands each `convolve` of the host's kernel to the array. Returns nothing if one has no blocks that fit.
std::optional<Plan> plan_with(const PlanRequest& request, Staging staging) {
  Kernel kernel = host_kernel(request.graph, request.op, staging);
  Plan plan;
  // A matmul that broadcasts has many jobs that differ only in their addresses.
  std::map<JobRegisters, std::optional<Blocking>> blockings;
  for (Instruction& instruction : kernel.code) {
    const auto* work = std::get_if<Convolve>(&instruction.operation);
    if (work == nullptr) {
      plan.estimated_cycles =
          add_cycles(plan.estimated_cycles, host_cycles(request.arch, instruction.operation));
      continue;
    }
    ArrayJob anywhere{*work};
    for (Typed* operand : {&anywhere.work.input, &anywhere.work.filter, &anywhere.work.result}) {
      operand->at.address = {};
    }
    const auto [entry, is_new] = blockings.try_emplace(to_registers(anywhere));
    if (is_new) entry->second = blocking_for(request, *work);
    if (!entry->second) return std::nullopt;
    const ArrayJob job{*work, *entry->second};
    if (!plan.blocks) {
      plan.blocks = {{job.blocking.m, job.blocking.n, job.blocking.k}, job.blocking.n_outermost};
    }
    plan.estimated_cycles = add_cycles(
        plan.estimated_cycles, job_handling_cycles(request.arch, *work) + job_cycles(request.arch, job));
    instruction.operation = job;
  }
  plan.kernel = std::make_shared<const Kernel>(std::move(kernel));
  return plan;
}

}  // namespace

Outcome plan_on_array(const PlanRequest& request) {
  std::optional<Plan> best;
  const auto consider = [&](Staging staging) {
    std::optional<Plan> plan = plan_with(request, staging);
    if (plan && (!best || plan->estimated_cycles < best->estimated_cycles)) best = std::move(plan);
  };
  consider(Staging::none);
  if (request.op.is<ConvAttributes>() && request.op.algorithm() == Algorithm::direct) {
    if (request.op.has_channels_last() && !ProductOperand(request.graph, request.op, 0).encoding.is_packed) {
      consider(Staging::channels_first);
    }
    if (allows_im2col(request.graph, request.op) &&
        (!best || least_im2col_cycles(request) < best->estimated_cycles / 2)) {
      consider(Staging::im2col);
    }
  }
  return best ? Outcome(std::move(*best)) : Outcome(OutOfMemory());
}

}  // namespace tilesim
