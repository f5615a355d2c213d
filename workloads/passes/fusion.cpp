#include "workloads/passes/fusion.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "workloads/graph/inputs.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/graph/vector_shapes.hpp"
#include "workloads/graph/winograd.hpp"
#include "workloads/passes/conversion.hpp"

namespace tilesim {
namespace {

bool is_constant(const Graph& graph, ValueId id) { return graph.values[id].role == Role::constant; }

ValueId add_constant(Graph& graph, const Operator& op, const std::string& suffix, const Format& format,
                     const std::vector<double>& values) {
  const Tensor exact = tensor_of({&formats::float64, {std::ssize(values)}}, values);
  graph.values.push_back({.name = graph.unused_name(op.name + suffix),
                          .type = {&format, exact.type.shape},
                          .role = Role::constant,
                          .location = op.location,
                          .data = converted(exact, format),
                          .unconverted = exact});
  return graph.values.size() - 1;
}

/// What the workload asks of the second must not get lost.
bool agree(const Operator& head, const Operator& next) {
  return (!next.unit || next.unit == head.unit) && !head.quantization && !next.quantization &&
         (next.precision.format == nullptr ||
          (head.precision.format != nullptr &&
           &activation_format(*next.precision.format) == &activation_format(*head.precision.format)));
}

/// Offers each operator the one reader of its result, for as long as `absorb` takes it.
void fuse_chains(Graph& graph, const std::function<bool(Operator& head, const Operator& next)>& absorb) {
  const std::vector<int64_t> uses = graph.use_counts();
  std::vector<Operator*> readers(graph.values.size());
  for (Operator& op : graph.operators) {
    for (const ValueId id : op.inputs) readers[id] = &op;
  }
  std::vector<bool> is_absorbed(graph.operators.size());
  std::vector<Operator> kept;
  for (size_t index = 0; index < graph.operators.size(); ++index) {
    if (is_absorbed[index]) continue;
    Operator& head = kept.emplace_back(graph.operators[index]);
    for (const Operator* next = readers[head.result];
         uses[head.result] == 1 && next != nullptr && agree(head, *next) && absorb(head, *next);
         next = readers[head.result]) {
      head.result = next->result;
      head.fused.push_back({next->name, next->kind()});
      is_absorbed[next - graph.operators.data()] = true;
    }
  }
  graph.operators = std::move(kept);
}

class LayerFusion {
 public:
  LayerFusion(Graph& graph, uint64_t seed) : graph_(graph), seed_(seed), uses_(graph.use_counts()) {}

  bool operator()(Operator& head, const Operator& next) {
    const bool can_clamp = head.is_matrix() ? !may_use_winograd(graph_, head)
                                            : head.is<ArithmeticAttributes, BatchNormAttributes>();
    if (head.activation.clamps() || (next.activation.clamps() && !can_clamp) ||
        graph_.type_of(head.result) != graph_.type_of(next.result)) {
      return false;
    }
    if (next.is<RequantizeAttributes>() ? !next.activation.clamps() : !fuse_affine(head, next)) return false;
    head.activation = next.activation;
    return true;
  }

 private:
  /// The input of `next`, for each of the head's channels. Empty unless it is a constant that varies by
  /// nothing else.
  std::vector<double> by_channel(const Operator& head, const Operator& next, size_t input) const {
    const size_t axis = channel_axis(graph_, head);
    const Shape shape = aligned_shape(graph_, next, input);
    if (!is_constant(graph_, next.inputs[input]) || element_count(shape) != shape[axis] || shape[axis] == 0) {
      return {};
    }
    std::vector<double> values = ideal_values(graph_.values[next.inputs[input]], seed_);
    values.resize(graph_.type_of(head.result).shape[axis], double{values.front()});
    return values;
  }

  bool fuse_affine(Operator& head, const Operator& next) {
    if (!head.is_matrix() ||
        (head.is<MatmulAttributes>() && graph_.type_of(head.inputs[1]).shape.size() != 2) ||
        (head.inputs.size() > 2 && !is_constant(graph_, head.inputs[2])) ||
        graph_.type_of(head.result).format->bits > 32) {
      return false;
    }
    std::vector<double> factors;
    std::vector<double> offsets;
    if (const auto* arithmetic = std::get_if<ArithmeticAttributes>(&next.attributes)) {
      const size_t other = next.inputs[0] == head.result ? 1 : 0;
      if (arithmetic->function == Arithmetic::add) offsets = by_channel(head, next, other);
      if (arithmetic->function == Arithmetic::multiply) factors = by_channel(head, next, other);
    } else if (next.is<BatchNormAttributes>() && next.inputs.size() == 3) {
      factors = by_channel(head, next, 1);
      offsets = by_channel(head, next, 2);
    }
    if (factors.empty() ? offsets.empty() : !can_scale(head, factors)) return false;
    if (!factors.empty()) scale_weights(head, factors);
    if (!offsets.empty() || head.inputs.size() > 2) replace_bias(head, factors, std::move(offsets));
    return true;
  }

  /// FP8 weights were rounded for their own range, and stay as they are. float16 has no scale, so the
  /// products must suit its range.
  bool can_scale(const Operator& head, const std::vector<double>& factors) const {
    const Value& weights = graph_.values[head.inputs[1]];
    if (weights.role != Role::constant || weights.type.format->is_narrow() || weights.type.elements() == 0) {
      return false;
    }
    const Format* asked =
        head.precision.weight_format != nullptr ? head.precision.weight_format : head.precision.format;
    if (weights.type.format != &formats::float16 && asked != &formats::float16) return true;
    constexpr double smallest_with_all_its_bits = 0x1p-11;
    const double before = furthest_value(as_written(weights)) *
                          (weights.factors.values.empty() ? 1 : largest_magnitude(weights.factors.values));
    const double after = before * largest_magnitude(factors);
    return after <= largest_value(formats::float16) && after >= std::min(before, smallest_with_all_its_bits);
  }

  void scale_weights(Operator& head, const std::vector<double>& factors) {
    ValueId& id = head.inputs[1];
    keep_source(graph_.values[id]);
    if (id < uses_.size() && uses_[id] > 1) {
      Value copy = graph_.values[id];
      copy.name = graph_.unused_name(copy.name);
      id = graph_.values.size();
      graph_.values.push_back(std::move(copy));
    }
    ChannelFactors folded = factors_for_weights(graph_, head, factors);
    const std::vector<double>& earlier = graph_.values[id].factors.values;
    for (size_t i = 0; i < earlier.size(); ++i) folded.values[i] *= earlier[i];
    graph_.values[id].factors = std::move(folded);
  }

  void replace_bias(Operator& head, const std::vector<double>& factors, std::vector<double> offsets) {
    const std::vector<double> bias =
        head.inputs.size() > 2 ? ideal_values(graph_.values[head.inputs[2]], seed_) : std::vector<double>();
    offsets.resize(std::max(offsets.size(), bias.size()));
    for (size_t i = 0; i < bias.size(); ++i) offsets[i] += bias[i] * (factors.empty() ? 1 : factors[i]);
    head.inputs.resize(2);
    head.inputs.push_back(add_constant(graph_, head, ".bias", *graph_.type_of(head.result).format, offsets));
  }

  Graph& graph_;
  uint64_t seed_;
  std::vector<int64_t> uses_;
};

}  // namespace

void precompute_batch_norms(Graph& graph, uint64_t seed) {
  for (Operator& op : graph.operators) {
    const auto* norm = std::get_if<BatchNormAttributes>(&op.attributes);
    if (norm == nullptr || !std::all_of(op.inputs.begin() + 1, op.inputs.end(),
                                        [&](ValueId id) { return is_constant(graph, id); })) {
      continue;
    }
    const auto parameter = [&](size_t input) { return ideal_values(graph.values[op.inputs[input]], seed); };
    std::vector<double> factors = parameter(1);
    std::vector<double> offsets = parameter(2);
    const std::vector<double> means = parameter(3);
    const std::vector<double> variances = parameter(4);
    for (size_t channel = 0; channel < factors.size(); ++channel) {
      factors[channel] /= std::sqrt(variances[channel] + norm->epsilon);
      offsets[channel] -= means[channel] * factors[channel];
    }
    const Format* format = graph.type_of(op.result).format;
    if (format->is_narrow()) format = &formats::float16;
    op.inputs = {op.inputs.front(), add_constant(graph, op, ".factor", *format, factors),
                 add_constant(graph, op, ".offset", *format, offsets)};
  }
}

void fuse_layers(Graph& graph, uint64_t seed) { fuse_chains(graph, LayerFusion(graph, seed)); }

void fuse_casts(Graph& graph) {
  fuse_chains(graph, [&](Operator& head, const Operator& next) {
    const Format& format = *graph.type_of(head.result).format;
    if (!head.is_matrix() || head.cast || may_use_winograd(graph, head) ||
        !holds_exactly(formats::float32, format) || !next.is_cast() || next.scale_tensor) {
      return false;
    }
    head.cast = {&format, std::get<CastAttributes>(next.attributes), next.literal_scale};
    return true;
  });
}

}  // namespace tilesim
