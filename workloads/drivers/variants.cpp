#include "workloads/drivers/variants.hpp"

#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {

std::vector<Operator> variants_of(const Graph& graph, const Operator& op, Unit unit) {
  if (!op.is<ConvAttributes>()) return {op};
  std::vector<Operator> variants;
  if (op.algorithm() != Algorithm::winograd) {
    Mapping& direct = variants.emplace_back(op).mapping;
    direct.algorithm = Algorithm::direct;
    direct.transformed_filter.reset();
  }
  if (may_use_winograd(graph, op) && (unit != Unit::tiles || suits_winograd_on_tiles(op))) {
    Operator& winograd = variants.emplace_back(op);
    winograd.mapping.algorithm = Algorithm::winograd;
    winograd.operands[1] = op.mapping.transformed_filter.value_or(op.operands[1]);
  }
  return variants;
}

bool driver_places(const Graph& graph, const Operator& variant, size_t operand) {
  if (variant.algorithm() == Algorithm::winograd) return operand == 1 && variant.mapping.transformed_filter;
  return variant.is_contraction() && operand < 2 &&
         graph.cast_origin(variant.operands[0]) != graph.cast_origin(variant.operands[1]);
}

}  // namespace tilesim
