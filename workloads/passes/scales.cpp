#include "workloads/passes/scales.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

using Method = ScaleRule::Method;

/// Activations do not use the full range of scales, which leaves room for the scale of the weights.
constexpr int64_t furthest_input_scale = 24;

struct Limits {
  int64_t lowest;
  int64_t highest;

  int64_t clamp(int64_t scale) const { return std::clamp(scale, lowest, highest); }
};

/// The matrix unit undoes both operands' scales with a single scale, which must be in range too.
Limits limits_for(const Operator& op, size_t side) {
  const int64_t other = op.hints.precision.scales.at(1 - side).value_or(0);
  const int64_t limit = side == 0 ? furthest_input_scale : highest_log2_scale;
  return {std::max(-limit, -highest_log2_scale - other), std::min(limit, -lowest_log2_scale - other)};
}

/// The percentile applies only to activations. Weights are all known in advance, and each of them matters.
int scale_for(const Observed& observed, const Format& format, const ScaleRule& rule, bool is_constant) {
  if (observed.largest == 0) return 0;
  if (rule.method == Method::least_error) return observed.histogram.least_error_log2_scale(format);
  const bool clips = rule.method == Method::percentile && !is_constant;
  const double magnitude = clips ? observed.histogram.percentile(rule.percentile) : 0;
  return fitting_log2_scale(magnitude > 0 ? magnitude : observed.largest, format);
}

/// Returns whether the largest value overflows even at the lowest scale, or is subnormal even at the highest.
bool is_out_of_reach(const Observed& observed, const Format& format, const Limits& limits) {
  return observed.largest > 0 &&
         (fitting_log2_scale(observed.largest, format) < limits.lowest ||
          std::ilogb(observed.largest) + limits.highest < format.lowest_normal_exponent());
}

int64_t output_channels(const Graph& graph, const Operator& op) {
  return graph.type_of(op.result()).shape[channel_axis(graph, op)];
}

bool can_scale_channels(const Graph& graph, const Operator& op) {
  const Value& weights = graph.values[op.operands[1]];
  return weights.role == Role::constant && weights.type.elements() > 0 && !may_use_winograd(graph, op) &&
         (op.is<ConvAttributes>() || weights.type.shape.size() == 2);
}

std::vector<std::vector<double>> weights_by_channel(const Graph& graph, const Operator& op, uint64_t seed) {
  std::vector<double> numbers(output_channels(graph, op));
  std::iota(numbers.begin(), numbers.end(), 0);
  const ChannelFactors owners = factors_for_weights(graph, op, numbers);
  std::vector<std::vector<double>> channels(numbers.size());
  for (size_t index = 0; const double weight : ideal_values(graph.values[op.operands[1]], seed)) {
    channels[static_cast<size_t>(owners.values[index++ / owners.run % owners.values.size()])].push_back(
        weight);
  }
  return channels;
}

/// No channel's scale is below the one that fits the whole tensor, or higher by more than one scale can undo.
Shape channel_scales(const Graph& graph, const Operator& op, const Observed& whole, uint64_t seed) {
  const Format& format = operand_format(graph, op, 1);
  Limits limits = limits_for(op, 1);
  limits.lowest = limits.clamp(scale_for(whole, format, {}, true));
  limits.highest = std::min(limits.highest, limits.lowest - lowest_log2_scale);
  Shape scales;
  for (const std::vector<double>& weights : weights_by_channel(graph, op, seed)) {
    Observed observed{largest_magnitude(weights)};
    if (op.hints.precision.rule.method == Method::least_error) observed.histogram.add(weights);
    scales.push_back(observed.largest > 0
                         ? limits.clamp(scale_for(observed, format, op.hints.precision.rule, true))
                         : limits.lowest);
  }
  return scales;
}

/// A workload may reshape or transpose its weights on the device.
bool is_moved_constant(const Graph& graph, ValueId id) {
  const Operator* producer = graph.producer_of(id);
  if (producer == nullptr) return graph.is_constant(id);
  return producer->is<ReshapeAttributes, TransposeAttributes>() &&
         is_moved_constant(graph, producer->operands[0]);
}

bool takes_log2_scale(const Graph& graph, const Operator& op, size_t side) {
  return needs_scale(operand_format(graph, op, side)) && !op.given_scales.at(side);
}

}  // namespace

std::optional<size_t> weights_side(const Graph& graph, const Operator& op) {
  // Version 1 took any second operand for the weights, and what it saved has their scale.
  if (is_moved_constant(graph, op.operands[1]) || graph.is_as_in_version_1 || op.hints.precision.scales[1]) {
    return 1;
  }
  return is_moved_constant(graph, op.operands[0]) ? std::optional<size_t>(0) : std::nullopt;
}

const Format& operand_format(const Graph& graph, const Operator& op, size_t side) {
  const Precision& precision = op.hints.precision;
  const Format& own = *graph.type_of(op.operands[side]).format;
  if (op.given_scales.at(side)) return own;
  if (precision.weight_format != nullptr && side == weights_side(graph, op)) return *precision.weight_format;
  return precision.format != nullptr ? *precision.format : own;
}

bool needs_calibration(const Graph& graph) {
  return std::any_of(graph.operators.begin(), graph.operators.end(), [&](const Operator& op) {
    const auto lacks_scale = [&](size_t side) {
      return takes_log2_scale(graph, op, side) && !op.hints.precision.scales.at(side);
    };
    return op.is_contraction() && is_converted(op) && (lacks_scale(0) || lacks_scale(1));
  });
}

bool scales_decide_sharing(const Graph& graph) {
  struct Readers {
    int64_t count = 0;
    bool may_differ = false;
  };
  std::map<ValueId, Readers> readers_of;
  for (const Operator& op : graph.operators) {
    for (size_t side = 0; op.is_contraction() && side < 2; ++side) {
      Readers& readers = readers_of[op.operands[side]];
      // The weights' scale is limited by the input's, and the input's by any scale that was given.
      readers.may_differ =
          readers.may_differ || side == 1 || op.hints.precision.scales[0] || op.hints.precision.scales[1];
      if (++readers.count > 1 && readers.may_differ) return true;
    }
  }
  return false;
}

void check_given_scales(const Graph& graph, const Operator& op) {
  for (const size_t side : {0, 1}) {
    if (op.hints.precision.scales.at(side) && !(is_converted(op) && takes_log2_scale(graph, op, side))) {
      op.refuse(
          fmt::format("an override gives a scale for its {}, and nothing converts that to FP8, or another "
                      "format with log2 scales",
                      matrix_operand_names.at(side)));
    }
  }
  const Shape& scales = op.hints.precision.weight_scales;
  if (scales.empty()) return;
  if (!can_scale_channels(graph, op)) {
    op.refuse(
        "a scale for each channel needs constant weights, of two axes in a matmul, and the direct algorithm");
  }
  if (std::ssize(scales) != output_channels(graph, op)) {
    op.refuse(fmt::format("an override gives {} scales for its weights, and it has {} output channels",
                          scales.size(), output_channels(graph, op)));
  }
  const Limits limits{lowest_log2_scale, highest_log2_scale};
  const int64_t undone =
      needs_scale(operand_format(graph, op, 0)) ? op.hints.precision.scales[0].value_or(0) : 0;
  const int64_t common =
      operand_format(graph, op, 0).is_narrow() ? -undone : op.hints.precision.scales[1].value();
  for (const int64_t scale : scales) {
    if (limits.clamp(common - scale) == common - scale) continue;
    op.refuse(fmt::format("undoing its weights' scale {} takes a log2 scale of {}, outside [{}, {}]", scale,
                          common - scale, limits.lowest, limits.highest));
  }
}

void choose_scales(Graph& graph, const Observations& observations, uint64_t seed, Operator& op) {
  Precision& precision = op.hints.precision;
  for (const size_t side : {0, 1}) {
    const Format& format = operand_format(graph, op, side);
    const ValueId id = op.operands[side];
    if (!takes_log2_scale(graph, op, side) || precision.scales.at(side)) continue;
    const bool per_channel = side == 1 && precision.rule.per_channel && can_scale_channels(graph, op);
    if (observations.empty()) {
      // The program depends on whether there are per-channel scales, though not on their values.
      if (per_channel) precision.weight_scales.assign(output_channels(graph, op), 0);
    } else if (per_channel) {
      precision.weight_scales = channel_scales(graph, op, observations[id], seed);
      precision.scales[1] = *std::min_element(precision.weight_scales.begin(), precision.weight_scales.end());
    } else {
      precision.scales.at(side) = limits_for(op, side).clamp(
          scale_for(observations[id], format, precision.rule, graph.values[id].role == Role::constant));
    }
    if (!observations.empty() && is_out_of_reach(observations[id], format, limits_for(op, side))) {
      graph.warnings.push_back(
          fmt::format("{} '{}': no log2 scale within the limits brings its {} into the range of {}",
                      op.type(), op.name, matrix_operand_names.at(side), format.name));
    }
  }
}

}  // namespace tilesim
