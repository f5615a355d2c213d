#include "workloads/drivers/tile/hbc/driver.hpp"

#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/cast.hpp"
#include "workloads/drivers/tile/matrix/driver.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/drivers/tile/winograd/driver.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

Outcome plan_fused(const PlanRequest& request, FusedKernel kernel) {
  switch (kernel) {
    case FusedKernel::hbc:
      return plan_hbc(request);
  }
  unreachable("a fused kernel has a driver");
}

}  // namespace

Outcome plan_on_tiles(const PlanRequest& request) {
  return dispatch(
      request.op.attributes,
      [&](const ContractionAttributes&) {
        return request.op.algorithm() == Algorithm::winograd ? plan_winograd(request) : plan_matrix(request);
      },
      [&](const ElementwiseAttributes&) { return plan_vector(request, elementwise_strategies); },
      [&](const ReductionAttributes&) { return plan_vector(request, reduction_strategies); },
      [&](const PoolAttributes&) { return plan_vector(request, pool_strategies); },
      [&](const ReindexAttributes&) { return plan_vector(request, reindex_strategies); },
      [&](const CastAttributes&) { return plan_cast(request); },
      [&](const FusedAttributes& fused) { return plan_fused(request, fused.kernel); });
}

}  // namespace tilesim
