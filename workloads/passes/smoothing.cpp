#include "workloads/passes/smoothing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "isa/numerics/elementary.hpp"
#include "isa/numerics/rounding.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/table.hpp"
#include "workloads/passes/rewriter.hpp"
#include "workloads/passes/scales.hpp"

namespace tilesim {
namespace {

using Factors = std::vector<double>;

bool can_smooth(const Graph& graph, const Operator& op) {
  if (!op.is_contraction() || op.given_scales[0] || op.given_scales[1] || !is_converted(op) ||
      !operand_format(graph, op, 0).is_narrow()) {
    return false;
  }
  const TensorType& weights = graph.type_of(op.operands[1]);
  if (graph.is_constant(op.operands[0]) || !graph.is_constant(op.operands[1]) || weights.elements() == 0) {
    return false;
  }
  if (op.is<ConvAttributes>()) return op.is_forward_conv() && op.as<ConvAttributes>().groups == 1;
  return weights.shape.size() == 2 &&
         left_matrix_shape(graph, op).back() == graph.type_of(op.operands[0]).shape.back();
}

/// Returns the axis of the input channels in the input (side 0) or in the weights (side 1).
size_t input_channel_axis(const Graph& graph, const Operator& op, size_t side) {
  if (side == 0) return channel_axis(graph, op, op.operands[0]);
  return op.is<ConvAttributes>() || op.as<MatmulAttributes>().transposes_weights ? 1 : 0;
}

bool needs_factors(const Graph& graph, const Operator& op) {
  return op.hints.precision.smoothing && op.hints.precision.smoothing_factors.empty() &&
         can_smooth(graph, op);
}

/// The readers of one input get the same factors, so that they can share the smoothed one.
void choose_factors(Graph& graph, const Observations& observations, uint64_t seed) {
  using Input = std::pair<ValueId, size_t>;
  std::map<Input, Factors> of_weights;
  for (const Operator& op : graph.operators) {
    if (!needs_factors(graph, op)) continue;
    const Value& weights = graph.values[op.operands[1]];
    const size_t axis = input_channel_axis(graph, op, 1);
    Factors& largest = of_weights[{op.operands[0], input_channel_axis(graph, op, 0)}];
    largest.resize(weights.type.shape[axis]);
    if (!observations.empty()) {
      raise_largest_along(axis, weights.type.shape, ideal_values(weights, seed), largest);
    }
  }
  for (Operator& op : graph.operators) {
    if (!needs_factors(graph, op)) continue;
    const double alpha = op.hints.precision.smoothing.value();
    for (size_t channel = 0;
         const double weight : of_weights.at({op.operands[0], input_channel_axis(graph, op, 0)})) {
      const double input = weight > 0 ? observations[op.result()].of_input_channels[channel] : 0;
      const double factor = input > 0 ? portable::pow(input, alpha) / portable::pow(weight, 1 - alpha) : 1;
      op.hints.precision.smoothing_factors.push_back(
          static_cast<float>(std::clamp(factor, 1 / largest_smoothing_factor, largest_smoothing_factor)));
      ++channel;
    }
  }
}

/// Every float of 16 bits holds the rounded reciprocals, so the product of input and weights stays the same.
Factors reciprocals_of(Factors factors) {
  for (double& factor : factors) factor = decode(formats::bfloat16, encode(formats::bfloat16, 1 / factor));
  return factors;
}

class Smoother {
 public:
  explicit Smoother(Graph& graph) : graph_(graph), rewriter_(graph), uses_(graph.use_counts()) {}

  void run() {
    std::map<std::tuple<ValueId, size_t, Factors>, std::vector<Operator*>> readers;
    for (Operator& op : graph_.operators) {
      const Factors& factors = op.hints.precision.smoothing_factors;
      if (factors.empty() || !can_smooth(graph_, op)) continue;
      const size_t axis = input_channel_axis(graph_, op, 0);
      if (const int64_t channels = graph_.type_of(op.operands[0]).shape[axis];
          std::ssize(factors) != channels) {
        op.refuse(fmt::format("an override gives {} smoothing factors, and it has {} input channels",
                              factors.size(), channels));
      }
      readers[{op.operands[0], axis, factors}].push_back(&op);
    }
    for (const auto& [key, ops] : readers) {
      smooth(std::get<0>(key), std::get<1>(key), reciprocals_of(std::get<2>(key)), ops);
    }
    rewriter_.commit();
  }

 private:
  ValueId multiplied(ValueId id, size_t axis, const Factors& factors) {
    const auto source = std::make_shared<const Value>(graph_.values[id]);
    return graph_.add_unique(
        {.name = source->name + ".smoothed",
         .type = source->type,
         .role = Role::constant,
         .location = source->location,
         .memory = source->memory,
         .source = source,
         .factors = {factors, static_cast<size_t>(row_major_strides(source->type.shape)[axis])}});
  }

  /// Returns whether the value is that of a norm which could take the factors into its scale and its bias.
  bool fold_into_norm(ValueId id, size_t axis, const Factors& reciprocals) {
    if (!graph_.values[id].producer) return false;
    Operator& norm = graph_.operators[*graph_.values[id].producer];
    const auto is_by_channel = [&](ValueId own) {
      return graph_.is_constant(own) && graph_.type_of(own).shape == Shape{std::ssize(reciprocals)};
    };
    if (!norm.is<ReductionAttributes>() || !norm.has("scale") ||
        axis + 1 != graph_.type_of(id).shape.size() ||
        !std::all_of(norm.operands.begin() + 1, norm.operands.end(), is_by_channel)) {
      return false;
    }
    for (ValueId& operand : std::span(norm.operands).subspan(1)) {
      operand = multiplied(operand, 0, reciprocals);
    }
    return true;
  }

  void smooth(ValueId input, size_t axis, const Factors& reciprocals, const std::vector<Operator*>& readers) {
    Factors factors = reciprocals;
    for (double& factor : factors) factor = 1 / factor;
    for (Operator* op : readers) {
      op->operands[1] = multiplied(op->operands[1], input_channel_axis(graph_, *op, 1), factors);
    }
    if (uses_[input] == std::ssize(readers) && fold_into_norm(input, axis, reciprocals)) return;
    TensorType type = graph_.type_of(input);
    type.shape = concatenated({std::ssize(factors)}, Shape(type.shape.size() - axis - 1, 1));
    const Operator& first = *readers.front();
    rewriter_.replace(first);
    const ValueId smoothed = rewriter_.add("smooth", meaning_of("mul"),
                                           {input, rewriter_.add_constant("smoothing", type, reciprocals)});
    for (Operator* op : readers) op->operands[0] = smoothed;
    rewriter_.keep();
  }

  Graph& graph_;
  Rewriter rewriter_;
  std::vector<int64_t> uses_;
};

}  // namespace

bool lacks_smoothing_factors(const Graph& graph) {
  return std::any_of(graph.operators.begin(), graph.operators.end(),
                     [&](const Operator& op) { return needs_factors(graph, op); });
}

void smooth_operands(Graph& graph, const Observations& observations, uint64_t seed) {
  const auto asks = [](const Operator& op) {
    return op.hints.precision.smoothing || !op.hints.precision.smoothing_factors.empty();
  };
  if (std::none_of(graph.operators.begin(), graph.operators.end(), asks)) return;
  if (std::none_of(graph.operators.begin(), graph.operators.end(),
                   [&](const Operator& op) { return asks(op) && can_smooth(graph, op); })) {
    add_once(graph.warnings,
             "nothing is smoothed: that needs a narrow format for the input of a matrix operator with "
             "constant weights");
  }
  choose_factors(graph, observations, seed);
  Smoother(graph).run();
}

}  // namespace tilesim
