#include "workloads/passes/composites/fitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "models/arch/modes.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/element.hpp"
#include "workloads/passes/rewriter.hpp"
#include "workloads/passes/target.hpp"

namespace tilesim {
namespace {

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

bool swaps_heads_and_tokens(const Operator* op) {
  return op != nullptr && op->is<TransposeAttributes>() &&
         op->as<TransposeAttributes>().order == swapping_heads_and_tokens && !op->epilogue.quantization;
}

/// Returns [batch, heads, 1, tokens, size] if the value repeats each head of such a tensor.
std::optional<ValueId> unrepeated(const Graph& graph, ValueId id) {
  const Operator* op = graph.producer_of(before_reshapes(graph, id));
  const auto* slice = op != nullptr ? op->find<SliceAttributes>() : nullptr;
  if (slice == nullptr || slice->axes.size() != 1) return std::nullopt;
  const Shape& whole = graph.type_of(id).shape;
  const int64_t times = slice->axes.front().count;
  const Shape single{whole[0], whole[1] / times, 1, whole[2], whole[3]};
  const bool repeats =
      slice->axes.front() == AxisSlice{2, 0, times, 0} && graph.type_of(op->operands.front()).shape == single;
  return repeats ? std::optional(op->operands.front()) : std::nullopt;
}

bool hides_just_the_keys_ahead(const Value& mask, const Attention& attention, uint64_t seed) {
  if (mask.role != Role::constant || !mask.absence.empty() || attention.mask_shape[2] != attention.queries ||
      attention.mask_shape[3] != attention.keys) {
    return false;
  }
  const std::vector<double> values = ideal_values(mask, seed);
  for (int64_t index = 0; index < std::ssize(values); ++index) {
    const bool lies_ahead =
        index % attention.keys > attention.past + index / attention.keys % attention.queries;
    const double value = values[index];
    if (mask.type.format->is_float() ? !(lies_ahead ? value <= highest_hiding : value == 0)
                                     : lies_ahead != (value == 0)) {
      return false;
    }
  }
  return true;
}

void simplify_operands(Rewriter& rewriter, const Operator& op, uint64_t seed) {
  const Graph& graph = rewriter.graph();
  const Attention attention(graph, op);
  Meaning meaning = op;
  std::vector<ValueId> operands = op.operands;
  rewriter.replace(op);
  if (op.has(operand_name::mask) &&
      hides_just_the_keys_ahead(graph.values[operands.back()], attention, seed)) {
    meaning.set_parameter("is_causal", 1);
    operands.pop_back();
  }
  const std::optional<ValueId> k = unrepeated(graph, operands[Attention::k]);
  const std::optional<ValueId> v = unrepeated(graph, operands[Attention::v]);
  const bool has_fewer_heads = k && v && graph.type_of(*k).shape[1] == graph.type_of(*v).shape[1] &&
                               !attention.has_tokens_first[Attention::k] &&
                               !attention.has_tokens_first[Attention::v];
  for (const Attention::Side side : {Attention::q, Attention::k, Attention::v}) {
    ValueId& id = operands[side];
    Shape shape = graph.type_of(id).shape;
    if (has_fewer_heads && side != Attention::q) {
      id = side == Attention::k ? *k : *v;
      shape[1] = graph.type_of(id).shape[1];
    }
    id = rewriter.reshaped("heads", id, shape);
    if (attention.has_tokens_first.at(side) || !swaps_heads_and_tokens(graph.producer_of(id))) continue;
    meaning.set_parameter(tokens_first_names.at(side), 1);
    id = graph.producer_of(id)->operands.front();
  }
  Operator& simpler = rewriter.finish(meaning, operands, {&op});
  simpler.operand_names.assign(op.operand_names.begin(), op.operand_names.begin() + std::ssize(operands));
}

/// Makes the attention that feeds this transpose, and nothing else, leave its result transposed.
void absorb_transpose(Rewriter& rewriter, const Operator& transpose, const std::vector<int64_t>& uses) {
  const Graph& graph = rewriter.graph();
  const Shape& shape = graph.type_of(transpose.operands.front()).shape;
  for (const Operator* op = &transpose; op == &transpose || op->is<ReshapeAttributes>();) {
    const ValueId id = op->operands.front();
    op = graph.producer_of(id);
    if (op == nullptr || uses[id] > 1 || graph.values[id].memory) return;
    if (!is_attention(*op) || graph.type_of(id).shape != shape ||
        op->parameter(tokens_first_names.back()) != 0) {
      continue;
    }
    rewriter.replace(transpose);
    Operator& whole = rewriter.finish(*op, op->operands, {op});
    whole.set_parameter(tokens_first_names.back(), 1);
    whole.name = op->name;
    whole.hints = op->hints;
    whole.mapping.fused.front() = {transpose.name, transpose.type()};
  }
}

ValueId add_positions(Rewriter& rewriter, std::string_view name, const Shape& shape, int64_t first) {
  std::vector<double> positions(element_count(shape));
  std::iota(positions.begin(), positions.end(), real(first));
  return rewriter.add_constant(name, {&formats::float32, shape}, positions);
}

/// The positions are constants, unless they vary from run to run.
ValueId positions_of_queries(Rewriter& rewriter, const Operator& op, const Shape& shape) {
  const std::string_view name = operand_name::query_positions;
  return op.has(name) ? rewriter.reshaped(name, op.operand(name), shape)
                      : add_positions(rewriter, name, shape, static_cast<int64_t>(op.parameter("past")));
}

class Decomposition : Attention {
 public:
  Decomposition(Rewriter& rewriter, const Operator& op)
      : Attention(rewriter.graph(), op),
        rewriter_(rewriter),
        op_(op),
        own_(*rewriter.graph().type_of(op.result()).format),
        wide_(wide_format(own_)) {
    // A cache has room for keys that no query sees yet, and a window leaves others behind.
    if (!op.has(operand_name::query_positions)) return;
    first_key_ = first_key_seen_by(0);
    keys = keys_seen_by(queries) - first_key_;
  }

  /// The heads that share their keys are stacked, as the rows of one product.
  void add() {
    const ValueId rows =
        rewriter_.reshaped("rows", operand(q), {batch, kv_heads, group_size * queries, size});
    const ValueId products = product("scores", {.transposes_weights = true}, {rows, operand(k)});
    const ValueId scores = masked(scaled(rewriter_.reshaped("by_head", rewriter_.in_format(wide_, products),
                                                            {batch, heads(), queries, keys})));
    ValueId weights = rewriter_.add("softmax", reduction_over("softmax", {3}), {scores});
    if (!mask_shape.empty()) {
      const ValueId largest = rewriter_.add("largest", reduction_over("reduce_max", {3}), {scores});
      weights = apply("where", {apply("equal", {largest, number(minus_infinity)}), number(0), weights});
    }
    weights = rewriter_.reshaped("weights", rewriter_.in_format(own_, weights),
                                 {batch, kv_heads, group_size * queries, keys});
    const ValueId result = product("values", {}, {weights, operand(v)});
    const Shape shape{batch, heads(), queries, value_size};
    Operator& last = has_tokens_first[y]
                         ? rewriter_.finish(meaning_of(TransposeAttributes{swapping_heads_and_tokens}),
                                            {rewriter_.reshaped("result", result, shape)}, {&op_})
                         : rewriter_.finish(meaning_of(ReshapeAttributes{shape}), {result}, {&op_});
    if (last.hints.unit == Unit::array) last.hints.unit = Unit::host;
  }

 private:
  ValueId apply(std::string_view type, const std::vector<ValueId>& operands) {
    return rewriter_.add(type, meaning_of(type), operands);
  }
  ValueId number(double value) { return rewriter_.add_constant("number", {&wide_}, {value}); }

  ValueId product(std::string_view name, const MatmulAttributes& matmul, std::vector<ValueId> operands) {
    Meaning meaning = meaning_of(matmul);
    if (const Format* format = op_.as<FusedAttributes>().products) {
      for (ValueId& id : operands) id = rewriter_.in_format(*format, id);
      meaning.epilogue.format = &own_;
    }
    return rewriter_.add(name, meaning, operands);
  }

  ValueId operand(Side side) {
    ValueId id = op_.operands[side];
    if (const TensorType type = rewriter_.graph().type_of(id); type.format != &own_) {
      CastAttributes widening{&own_};
      if (type.format->is_scaled()) widening.blocks = blocks_along(type.shape, 3, type.format->scaling.block);
      id = rewriter_.add(own_.name, meaning_of(widening), {id});
    }
    const size_t token_axis = has_tokens_first.at(side) ? 1 : 2;
    if (side != q && rewriter_.graph().type_of(id).shape[token_axis] > keys) {
      id = rewriter_.add("seen", meaning_of(SliceAttributes{{{token_axis, first_key_, keys}}}), {id});
    }
    if (!has_tokens_first.at(side)) return id;
    return rewriter_.add(op_.operand_names[side], meaning_of(TransposeAttributes{swapping_heads_and_tokens}),
                         {id});
  }

  ValueId scaled(ValueId scores) {
    if (softcap == 0) return apply("mul", {scores, number(scale)});
    return apply("mul", {apply("tanh", {apply("mul", {scores, number(scale / softcap)})}), number(softcap)});
  }

  ValueId masked(ValueId scores) {
    if (!mask_shape.empty()) {
      const ValueId mask = op_.operand(operand_name::mask);
      scores = rewriter_.graph().type_of(mask).format->is_float()
                   ? apply("add", {scores, rewriter_.in_format(wide_, mask)})
                   : apply("where", {mask, scores, number(minus_infinity)});
    }
    if (!is_causal) return scores;
    const ValueId own =
        rewriter_.in_format(formats::float32, positions_of_queries(rewriter_, op_, {queries, 1}));
    const auto lie_ahead = [&](int64_t shift) {
      return apply("less",
                   {own, add_positions(rewriter_, operand_name::key_positions, {keys}, first_key_ + shift)});
    };
    if (window > 0) scores = apply("where", {lie_ahead(window), scores, number(minus_infinity)});
    const ValueId lies_ahead = lie_ahead(0);
    return apply("where", {lies_ahead, number(minus_infinity), scores});
  }

  Rewriter& rewriter_;
  const Operator& op_;
  const Format& own_;
  const Format& wide_;
  int64_t first_key_ = 0;
};

/// A tile sees only its own block of the scores, so it cannot find a scale that several rows share.
bool has_scales_across_rows(const Operator& op) {
  const Format* products = op.as<FusedAttributes>().products;
  return products != nullptr && (products->scaling.block.rows != 1 || products->scaling.has_tensor_scale);
}

bool suits_tiles(const Graph& graph, const Operator& op, const Architecture& arch) {
  const Factor factor = factors_of(graph, op).front();
  if (!arch.has_tiles || op.hints.unit.value_or(Unit::tiles) != Unit::tiles || has_scales_across_rows(op)) {
    return false;
  }
  const MatrixMode* mode = op.hints.partials != nullptr
                               ? mode_for(arch.tiles, factor, factor, *op.hints.partials)
                               : default_mode_for(arch.tiles, factor, factor);
  return mode != nullptr && takes_as_they_are(*mode, factor, factor);
}

}  // namespace

void simplify_attentions(Graph& graph, uint64_t seed) {
  Rewriter rewriter(graph);
  for (const Operator& op : graph.operators) {
    if (is_attention(op)) simplify_operands(rewriter, op, seed);
  }
  rewriter.commit();
  const std::vector<int64_t> uses = graph.use_counts();
  for (const Operator& op : graph.operators) {
    if (swaps_heads_and_tokens(&op)) absorb_transpose(rewriter, op, uses);
  }
  rewriter.commit();
}

void lower_attentions(Graph& graph, const Architecture& arch) {
  Rewriter rewriter(graph);
  for (Operator& op : graph.operators) {
    if (!is_attention(op)) continue;
    const Attention attention(graph, op);
    rewriter.replace(op);
    if (arch.has_tiles && has_scales_across_rows(op)) {
      add_once(graph.warnings, fmt::format("an attention in {} is taken apart, and keeps all its scores in "
                                           "memory, because several rows share a scale",
                                           op.as<FusedAttributes>().products->name));
    }
    if (!suits_tiles(graph, op, arch)) {
      Decomposition(rewriter, op).add();
    } else if (attention.is_causal) {
      op.set_operand(operand_name::query_positions, positions_of_queries(rewriter, op, {attention.queries}));
      op.set_operand(operand_name::key_positions,
                     add_positions(rewriter, operand_name::key_positions, {attention.keys}, 0));
    }
  }
  rewriter.commit();
}

}  // namespace tilesim
