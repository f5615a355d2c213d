#include "workloads/reference/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "workloads/ops/contraction.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/reference/kinds.hpp"

namespace tilesim {
namespace {

std::vector<double> evaluate_reindexing(const Graph& graph, const Operator& op, const ArrayViews& inputs) {
  std::vector<double> all;
  for (const std::span<const double> input : inputs) all.insert(all.end(), input.begin(), input.end());
  std::vector<double> y;
  for (const int64_t offset : reindexed_offsets(graph, op, graph.type_of(op.result()).shape)) {
    y.push_back(offset < 0 ? op.as<PadAttributes>().value : all[offset]);
  }
  return y;
}

Arrays after_epilogue(const Graph& graph, const Operator& op, const ArrayViews& inputs, int log2_scale,
                      std::vector<double> y) {
  const bool has_bias = op.is_contraction() && op.has(operand_name::bias);
  std::vector<double> scales;
  for (const int64_t scale :
       op.epilogue.channel_scales.empty() ? Shape{log2_scale} : op.epilogue.channel_scales) {
    scales.push_back(std::ldexp(1.0, static_cast<int>(scale)));
  }
  const size_t channels = has_bias ? inputs[2].size() : scales.size();
  if (scales.size() == 1) scales.resize(channels, double{scales.front()});
  const size_t run =
      channels > 1 ? row_major_strides(graph.type_of(op.result()).shape)[channel_axis(graph, op)] : y.size();
  const double cast_scale =
      std::ldexp(1.0, op.epilogue.cast ? static_cast<int>(op.epilogue.cast->log2_scale.value_or(0)) : 0);
  const ClampRange range = op.epilogue.clamp;
  for (size_t first = 0, channel = 0; first < y.size();
       first += run, channel = channel + 1 < channels ? channel + 1 : 0) {
    const double scale = scales[channel];
    // Adding -0 changes nothing, not even the sign of a zero.
    const double bias = has_bias ? inputs[2][channel] : -0.0;
    for (double& value : std::span(y).subspan(first, run)) {
      value = std::min(std::max(value * scale + bias, range.lowest), range.highest) * cast_scale;
    }
  }
  Arrays results;
  results.push_back(std::move(y));
  return results;
}

}  // namespace

Arrays evaluate(const Graph& graph, const Operator& op, const ArrayViews& inputs, int log2_scale) {
  const TensorType& type = graph.type_of(op.result());
  if (type.elements() == 0) return Arrays(op.results.size());
  const auto with_epilogue = [&](std::vector<double> y) {
    return after_epilogue(graph, op, inputs, log2_scale, std::move(y));
  };
  return dispatch(
      op.attributes,
      [&](const ContractionAttributes&) { return with_epilogue(evaluate_contraction(graph, op, inputs)); },
      [&](const ElementwiseAttributes&) {
        std::vector<Shape> shapes;
        for (size_t input = 0; input < inputs.size(); ++input) {
          shapes.push_back(aligned_shape(graph, op, input));
        }
        return with_epilogue(evaluate_elementwise(op, inputs, shapes, type.shape));
      },
      [&](const ReductionAttributes&) { return with_epilogue(evaluate_reduction(graph, op, inputs)); },
      [&](const PoolAttributes&) { return with_epilogue(evaluate_pool(graph, op, inputs.front())); },
      [&](const ReindexAttributes&) { return with_epilogue(evaluate_reindexing(graph, op, inputs)); },
      [&](const CastAttributes&) {
        return with_epilogue({inputs.front().begin(), inputs.front().end()});
      },
      [&](const FusedAttributes&) { return op.definition->on_tensors(op, inputs, log2_scale); });
}

}  // namespace tilesim
