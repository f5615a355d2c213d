#include "workloads/passes/fusion.hpp"

#include <algorithm>
#include <functional>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/winograd/winograd.hpp"
#include "workloads/passes/chains.hpp"
#include "workloads/passes/composites/fitting.hpp"
#include "workloads/passes/composites/matcher.hpp"
#include "workloads/passes/conversion.hpp"

namespace tilesim {
namespace {

/// Returns whether fusing keeps the unit and the format that `next` asks for. Neither may be quantized.
bool hints_allow_fusion(const Operator& head, const Operator& next) {
  return (!next.hints.unit || next.hints.unit == head.hints.unit) && !head.epilogue.quantization &&
         !next.epilogue.quantization &&
         (next.hints.precision.format == nullptr ||
          (head.hints.precision.format != nullptr &&
           &activation_format(next.hints.precision) == &activation_format(head.hints.precision)));
}

/// Fuses the only reader of each operator's result into that operator, for as long as `absorb` accepts it.
void fuse_readers(Graph& graph, const std::function<bool(Operator& head, const Operator& next)>& absorb) {
  const std::vector<int64_t> uses = graph.use_counts();
  std::vector<bool> is_absorbed(graph.operators.size());
  std::vector<Operator> kept;
  for (size_t index = 0; index < graph.operators.size(); ++index) {
    if (is_absorbed[index]) continue;
    Operator& head = kept.emplace_back(graph.operators[index]);
    while (uses[head.result()] == 1 && !graph.values[head.result()].users.empty()) {
      const OperatorId user = graph.values[head.result()].users.front();
      const Operator& next = graph.operators[user];
      const std::optional<Memory> memory = graph.values[head.result()].memory;
      const bool is_same_memory = !memory || graph.values[next.result()].memory.value_or(*memory) == memory;
      if (!is_same_memory || !hints_allow_fusion(head, next) || !absorb(head, next)) break;
      if (memory) graph.values[next.result()].memory = memory;
      head.results = next.results;
      head.mapping.fused.push_back({next.name, next.type()});
      head.mapping.fused.insert(head.mapping.fused.end(), next.mapping.fused.begin(),
                                next.mapping.fused.end());
      is_absorbed[user] = true;
    }
  }
  graph.operators = std::move(kept);
}

class LayerFusion {
 public:
  LayerFusion(Graph& graph, uint64_t seed) : graph_(graph), seed_(seed), uses_(graph.use_counts()) {}

  bool operator()(Operator& head, const Operator& next) {
    // A function of one operand, such as a sigmoid, stays an operator of its own.
    const bool can_clamp = head.is_contraction()
                               ? !may_use_winograd(graph_, head)
                               : head.is<ElementwiseAttributes>() && head.operands.size() > 1;
    if (head.epilogue.clamp.clamps() || (next.epilogue.clamp.clamps() && !can_clamp) ||
        graph_.type_of(head.result()) != graph_.type_of(next.result())) {
      return false;
    }
    if (next.definition->linearity == Linearity::identity ? !next.epilogue.clamp.clamps()
                                                          : !fuse_affine(head, next)) {
      return false;
    }
    head.epilogue.clamp = next.epilogue.clamp;
    return true;
  }

 private:
  /// Returns the value of an input of `next` for each output channel of `head`. Returns no values unless the
  /// input is a constant that varies along no other axis.
  std::vector<double> by_channel(const Operator& head, const Operator& next, size_t input) const {
    const size_t axis = channel_axis(graph_, head);
    const Shape shape = aligned_shape(graph_, next, input);
    if (!graph_.is_constant(next.operands[input]) || element_count(shape) != shape[axis] ||
        shape[axis] == 0) {
      return {};
    }
    std::vector<double> values = ideal_values(graph_.values[next.operands[input]], seed_);
    values.resize(graph_.type_of(head.result()).shape[axis], double{values.front()});
    return values;
  }

  bool fuse_affine(Operator& head, const Operator& next) {
    if (!head.is_contraction() ||
        (head.is<MatmulAttributes>() && graph_.type_of(head.operands[1]).shape.size() != 2) ||
        (head.has(operand_name::bias) && !graph_.is_constant(head.operands[2])) ||
        graph_.type_of(head.result()).format->bits > 32) {
      return false;
    }
    std::vector<double> factors;
    std::vector<double> offsets;
    const Linearity linearity = next.definition->linearity;
    const size_t other = next.operands[0] == head.result() ? 1 : 0;
    if (linearity == Linearity::sum) offsets = by_channel(head, next, other);
    if (linearity == Linearity::product) factors = by_channel(head, next, other);
    if (linearity == Linearity::factor_and_offset) {
      factors = by_channel(head, next, 1);
      offsets = by_channel(head, next, 2);
    }
    if (factors.empty() ? offsets.empty() : !can_scale(head, factors)) return false;
    if (!factors.empty()) scale_weights(head, factors);
    if (!offsets.empty() || head.has(operand_name::bias)) replace_bias(head, factors, std::move(offsets));
    return true;
  }

  /// Narrow weights were rounded for their own range, so they are never scaled. float16 has no log2 scale, so
  /// the scaled weights must suit its range.
  bool can_scale(const Operator& head, const std::vector<double>& factors) const {
    const Value& weights = graph_.values[head.operands[1]];
    if (weights.role != Role::constant || weights.type.format->is_narrow() || head.given_scales[1] ||
        weights.type.elements() == 0) {
      return false;
    }
    const Format* asked = head.hints.precision.weight_format != nullptr ? head.hints.precision.weight_format
                                                                        : head.hints.precision.format;
    if (weights.type.format != &formats::float16 && asked != &formats::float16) return true;
    constexpr double smallest_with_all_its_bits = 0x1p-11;
    const double before = furthest_value(as_written(weights)) *
                          (weights.factors.values.empty() ? 1 : largest_magnitude(weights.factors.values));
    const double after = before * largest_magnitude(factors);
    return after <= largest_value(formats::float16) && after >= std::min(before, smallest_with_all_its_bits);
  }

  void scale_weights(Operator& head, const std::vector<double>& factors) {
    ValueId& id = head.operands[1];
    keep_source(graph_.values[id]);
    if (id < uses_.size() && uses_[id] > 1) id = graph_.add_unique(graph_.values[id]);
    ChannelFactors folded = factors_for_weights(graph_, head, factors);
    const std::vector<double>& earlier = graph_.values[id].factors.values;
    for (size_t i = 0; i < earlier.size(); ++i) folded.values[i] *= earlier[i];
    graph_.values[id].factors = std::move(folded);
  }

  void replace_bias(Operator& head, const std::vector<double>& factors, std::vector<double> offsets) {
    const std::vector<double> bias = head.has(operand_name::bias)
                                         ? ideal_values(graph_.values[head.operands[2]], seed_)
                                         : std::vector<double>();
    offsets.resize(std::max(offsets.size(), bias.size()));
    for (size_t i = 0; i < bias.size(); ++i) offsets[i] += bias[i] * (factors.empty() ? 1 : factors[i]);
    head.set_operand(operand_name::bias,
                     add_vector(graph_, head, ".bias", *graph_.type_of(head.result()).format, offsets));
  }

  Graph& graph_;
  uint64_t seed_;
  std::vector<int64_t> uses_;
};

}  // namespace

void recognise_composites(Graph& graph, uint64_t seed) {
  Rewriter rewriter(graph);
  for (const auto recognise : {recognise_norms, recognise_activations, recognise_attentions}) {
    if (recognise != recognise_attentions || graph.is_exported) recognise(rewriter, seed);
    rewriter.commit();
  }
  simplify_attentions(graph, seed);
}

void precompute_parameters(Graph& graph, uint64_t seed) {
  for (Operator& op : graph.operators) {
    const bool are_constant = std::all_of(op.operands.begin() + 1, op.operands.end(),
                                          [&](ValueId id) { return graph.is_constant(id); });
    if (op.definition->precompute != nullptr && are_constant) op.definition->precompute(graph, op, seed);
  }
}

void fuse_layers(Graph& graph, uint64_t seed) { fuse_readers(graph, LayerFusion(graph, seed)); }

void fuse_elementwise(Graph& graph, uint64_t seed, bool takes_residuals) {
  merge_elementwise(graph, seed);
  fuse_readers(graph, [&](Operator& head, const Operator& next) {
    if (!head.is_contraction() || head.epilogue.chain || head.epilogue.cast ||
        may_use_winograd(graph, head)) {
      return false;
    }
    const std::optional<ChainOnValue> found = chain_on(graph, next, head.result(), seed);
    if (!found) return false;
    if (const std::optional<ValueId> residual = found->residual) {
      // The fused operator runs in the place of the contraction, so the residual must be there by then.
      if (!takes_residuals || graph.values[*residual].producer > graph.values[head.result()].producer) {
        return false;
      }
      head.set_operand(operand_name::residual, *residual);
    }
    head.epilogue.chain = found->chain;
    return true;
  });
}

void fuse_casts(Graph& graph) {
  fuse_readers(graph, [&](Operator& head, const Operator& next) {
    const Format& format = *graph.type_of(head.result()).format;
    if (!head.is_contraction() || head.epilogue.cast || may_use_winograd(graph, head) ||
        !holds_exactly(formats::float32, format) || !next.is_element_cast() || next.finds_scales() ||
        next.has(operand_name::log2_scale)) {
      return false;
    }
    head.epilogue.cast = {&format, next.as<CastAttributes>(), next.epilogue.log2_scale};
    return true;
  });
}

}  // namespace tilesim
