#include "workloads/drivers/host/driver.hpp"

#include "models/cost/host_cost.hpp"
#include "workloads/drivers/host/vector_operators.hpp"
#include "workloads/drivers/tile/hbc/driver.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

void emit_fused_on_host(HostEmitter& emitter, FusedKernel kernel) {
  switch (kernel) {
    case FusedKernel::hbc:
      return emit_hbc_on_host(emitter.graph(), emitter.op(), emitter.code());
  }
}

}  // namespace

Kernel host_kernel(const Graph& graph, const Operator& op, Staging staging) {
  HostEmitter emitter(graph, op);
  if (graph.type_of(op.result()).elements() == 0) return std::move(emitter).finish();
  dispatch(
      op.attributes, [&](const ContractionAttributes&) { emit_matrix_operator(emitter, staging); },
      [&](const OneOf<ElementwiseAttributes, ReductionAttributes, PoolAttributes, ReindexAttributes> auto&
              kind) { emit_on_host(emitter, kind); },
      [&](const CastAttributes& cast) { emitter.cast(emitter.operand(0), cast, emitter.scale()); },
      [&](const FusedAttributes& fused) { emit_fused_on_host(emitter, fused.kernel); });
  if (op.epilogue.cast) {
    emitter.cast(emitter.result(), op.epilogue.cast->attributes,
                 scale_argument(graph, Log2Scale::Argument::of_cast));
  }
  return std::move(emitter).finish();
}

Plan plan_on_host(const PlanRequest& request) {
  Plan plan{std::make_shared<const Kernel>(host_kernel(request.graph, request.op))};
  for (const Instruction& instruction : plan.kernel->code) {
    plan.estimated_cycles =
        add_cycles(plan.estimated_cycles, host_cycles(request.arch, instruction.operation));
  }
  return plan;
}

}  // namespace tilesim
