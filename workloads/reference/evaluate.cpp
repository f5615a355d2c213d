#include "workloads/reference/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "workloads/graph/shapes.hpp"
#include "workloads/reference/hbc.hpp"
#include "workloads/reference/matrix_operators.hpp"

namespace tilesim {
namespace {

std::vector<double> evaluate_single(const Graph& graph, const Operator& op, const Inputs& inputs,
                                    int log2_scale) {
  std::vector<double> y =
      (op.is_matrix() ? evaluate_matrix_operator : evaluate_vector_operator)(graph, op, inputs);
  const bool has_bias = op.is_matrix() && inputs.size() > 2;
  std::vector<double> scales;
  for (const int64_t scale : op.channel_scales.empty() ? Shape{log2_scale} : op.channel_scales) {
    scales.push_back(std::ldexp(1.0, static_cast<int>(scale)));
  }
  const size_t channels = has_bias ? inputs[2].size() : scales.size();
  if (scales.size() == 1) scales.resize(channels, double{scales.front()});
  const size_t run =
      channels > 1 ? row_major_strides(graph.type_of(op.result).shape)[channel_axis(graph, op)] : y.size();
  const double cast_scale = std::ldexp(1.0, op.cast ? static_cast<int>(op.cast->log2_scale.value_or(0)) : 0);
  const ClampRange range = op.activation;
  for (size_t first = 0, channel = 0; first < y.size();
       first += run, channel = channel + 1 < channels ? channel + 1 : 0) {
    const double scale = scales[channel];
    // Adding -0 changes nothing, not even the sign of a zero.
    const double bias = has_bias ? inputs[2][channel] : -0.0;
    for (double& value : std::span(y).subspan(first, run)) {
      value = std::min(std::max(value * scale + bias, range.lowest), range.highest) * cast_scale;
    }
  }
  return y;
}

}  // namespace

std::vector<std::vector<double>> evaluate(const Graph& graph, const Operator& op,
                                          const std::vector<std::span<const double>>& inputs,
                                          int log2_scale) {
  std::vector<std::vector<double>> results;
  if (const auto* hbc = std::get_if<HbcAttributes>(&op.attributes)) {
    Calibrated calibrated = calibrate(*hbc, inputs, log2_scale, formats::float64);
    results.push_back(std::move(calibrated.predictions));
    results.push_back(std::move(calibrated.bin_ids));
  } else {
    results.push_back(evaluate_single(graph, op, inputs, log2_scale));
  }
  return results;
}

}  // namespace tilesim
