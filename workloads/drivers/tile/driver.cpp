#include "workloads/drivers/tile/hbc/driver.hpp"

#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/attention/driver.hpp"
#include "workloads/drivers/tile/cast.hpp"
#include "workloads/drivers/tile/matrix/driver.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/drivers/tile/winograd/driver.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

Planner fused_planner(FusedKernel kernel) {
  switch (kernel) {
    case FusedKernel::attention:
      return attention_planner();
    case FusedKernel::hbc:
      return plan_hbc;
  }
  unreachable("a fused kernel has a driver");
}

}  // namespace

Planner tile_planner(const Operator& op) {
  return dispatch(
      op.attributes,
      [&](const ContractionAttributes&) {
        return op.algorithm() == Algorithm::winograd ? winograd_planner() : matrix_planner();
      },
      [](const ElementwiseAttributes&) { return vector_planner(elementwise_strategies); },
      [](const ReductionAttributes&) { return vector_planner(reduction_strategies); },
      [](const PoolAttributes&) { return vector_planner(pool_strategies); },
      [](const ReindexAttributes&) { return vector_planner(reindex_strategies); },
      [](const GatherAttributes&) { return vector_planner(gather_strategies); },
      [](const UpdateAttributes&) { return vector_planner(update_strategies); },
      [](const CastAttributes&) { return vector_planner(cast_strategies); },
      [](const FusedAttributes& fused) { return fused_planner(fused.kernel); });
}

}  // namespace tilesim
