#include "workloads/ops/attention.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/arithmetic.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

/// Returns the shape as [batch, heads, tokens, size].
Shape heads_shape(const Graph& graph, const Operator& op, Attention::Side side) {
  const Value& value = graph.values[op.operands[side]];
  const Format& format = *value.type.format;
  if (value.type.shape.size() != 4 || value.type.elements() == 0) {
    op.refuse("q, k and v must have 4 axes, none of them empty, and " + describe(value));
  }
  const bool is_cached = side != Attention::q && &format == op.as<FusedAttributes>().cache;
  if (!is_cached &&
      (!format.is_float() || format.is_narrow() || &format != graph.type_of(op.operands[0]).format)) {
    op.refuse("q, k and v must have one float format of 16 bits or more, and " + describe(value));
  }
  return op.parameter(tokens_first_names.at(side)) != 0
             ? permuted(value.type.shape, swapping_heads_and_tokens)
             : value.type.shape;
}

Shape mask_shape_of(const Operator& op, const Value& mask, const Shape& scores) {
  if (!broadcasts_to(mask.type.shape, scores) || mask.type.format->is_scaled()) {
    op.refuse(fmt::format("the mask must broadcast to the scores, which are {}, and {}", to_string(scores),
                          describe(mask)));
  }
  return concatenated(Shape(scores.size() - mask.type.shape.size(), 1), mask.type.shape);
}

std::vector<TensorType> infer_attention(const Graph& graph, Operator& op) {
  const Attention attention(graph, op);
  const Shape shape{attention.batch, attention.heads(), attention.queries, attention.value_size};
  return {{graph.type_of(op.operands[0]).format,
           attention.has_tokens_first[Attention::y] ? permuted(shape, swapping_heads_and_tokens) : shape}};
}

}  // namespace

Attention::Attention(const Graph& graph, const Operator& op)
    : scale(op.parameter("scale")),
      softcap(op.parameter("softcap")),
      is_causal(op.parameter("is_causal") != 0),
      past(static_cast<int64_t>(op.parameter("past"))),
      slack(static_cast<int64_t>(op.parameter("slack"))),
      window(static_cast<int64_t>(op.parameter("window"))) {
  const Shape of_q = heads_shape(graph, op, q);
  const Shape of_k = heads_shape(graph, op, k);
  const Shape of_v = heads_shape(graph, op, v);
  if (of_q[0] != of_k[0] || of_q[1] % of_k[1] != 0 || of_q[3] != of_k[3] ||
      collapsed(of_k, {3}) != collapsed(of_v, {3})) {
    op.refuse(fmt::format(
        "as [batch, heads, tokens, size], q is {}, k is {} and v is {}. All must have one batch, q and k "
        "one size, k and v the same heads and tokens, and q a multiple of their heads",
        to_string(of_q), to_string(of_k), to_string(of_v)));
  }
  std::tie(batch, kv_heads, keys, size) = std::tie(of_k[0], of_k[1], of_k[2], of_k[3]);
  group_size = of_q[1] / kv_heads;
  queries = of_q[2];
  value_size = of_v[3];
  for (const Side side : {q, k, v, y}) {
    has_tokens_first.at(side) = op.parameter(tokens_first_names.at(side)) != 0;
  }
  if (op.has(operand_name::mask)) {
    mask_shape =
        mask_shape_of(op, graph.values[op.operand(operand_name::mask)], {batch, heads(), queries, keys});
  }
  if (!std::isfinite(scale) || !std::isfinite(softcap) || softcap < 0) {
    op.refuse("the scale and the softcap must be finite, and the softcap not negative");
  }
  if (is_causal && std::max(keys, past + queries) > 1 << 24) {
    op.refuse("a causal attention has at most 2^24 tokens");
  }
}

int64_t Attention::mac_count() const {
  // Counts the pairs if no query sees more than its last `most` keys.
  const auto pairs_within = [&](int64_t most) {
    const int64_t rising = is_causal ? std::clamp<int64_t>(most - past, 0, queries) : 0;
    return rising * past + rising * (rising + 1) / 2 + checked_multiply(queries - rising, most);
  };
  const int64_t pairs = pairs_within(window > 0 ? std::min(window, keys) : keys);
  return checked_product(std::array{batch, heads(), pairs, size + value_size});
}

OpDefinition attention_definition() {
  OpDefinition definition{
      .name = "attention",
      .kind = FusedAttributes{FusedKernel::attention},
      .operands = {"q", "k", "v", operand_name::mask},
      .parameters = {{"scale", 1}, {"softcap"}, {"is_causal"}, {"past"}, {"slack"}, {"window"}},
      .optional_operands = 1,
      .infer = infer_attention};
  for (const std::string_view name : tokens_first_names) definition.parameters.push_back({name});
  return definition;
}

}  // namespace tilesim
