// Reads Attention and RotaryEmbedding.
#include "workloads/ops/attention.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/arithmetic.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

/// Returns an input of [batch, tokens, heads x size] as [batch, tokens, heads, size].
ValueId split_into_heads(NodeReader& reader, size_t input, std::string_view key) {
  const Shape x = reader.shape_of(input);
  const int64_t heads = reader.integer(key, 0);
  if (x.size() != 3 || heads < 1 || x[2] % heads != 0) {
    reader.fail(fmt::format(
        "the inputs must all have 4 axes, or else 3 and a {} that divides the last, and '{}' is {}", key,
        reader.node().inputs[input], to_string(x)));
  }
  return reader.reshaped(fmt::format("heads{}", input), reader.input(input),
                         {x[0], x[1], heads, x[2] / heads});
}

/// Puts the past keys or values before the new ones. Both together are an output of the node.
ValueId with_past(NodeReader& reader, Meaning& attention, Attention::Side side, ValueId id) {
  const size_t past = side + 3;
  if (!reader.has_input(past) && !reader.has_output(side)) return id;
  if (attention.parameter(tokens_first_names.at(side)) != 0) {
    id = reader.add_part(fmt::format("new{}", past), TransposeAttributes{swapping_heads_and_tokens}, {id});
    attention.set_parameter(tokens_first_names.at(side), 0);
  }
  if (reader.has_input(past)) {
    if (reader.shape_of(past).size() != 4) reader.fail("the past keys and values must have 4 axes");
    attention.set_parameter("past", real(reader.shape_of(past)[2]));
    id = reader.add_part(fmt::format("present{}", past), ConcatAttributes{2}, {reader.input(past), id});
  }
  if (reader.has_output(side)) reader.finish(id, side);
  return id;
}

/// A mask that is too short hides the other keys.
ValueId mask_for(NodeReader& reader, int64_t keys) {
  const TensorType mask = reader.type_of(3);
  if (mask.shape.empty() || mask.shape.back() == 1 || mask.shape.back() >= keys) return reader.input(3);
  PadAttributes pad{Shape(mask.shape.size()), Shape(mask.shape.size()),
                    mask.format->is_float() ? -std::numeric_limits<double>::infinity() : 0};
  pad.after.back() = keys - mask.shape.back();
  return reader.add_part("mask", pad, {reader.input(3)});
}

void check_attention_features(const NodeReader& reader) {
  if (reader.has_input(6)) reader.fail("nonpad_kv_seqlen is not supported");
  if (reader.has_output(3)) reader.fail("the scores are never whole, so they cannot be an output");
  for (const char* key : {"left_window_size", "right_window_size"}) {
    if (reader.integer(key, -1) != -1) reader.fail(fmt::format("{} is not supported", key));
  }
}

void read_attention(NodeReader& reader) {
  check_attention_features(reader);
  Meaning meaning = meaning_of("attention");
  const bool is_packed = reader.shape_of(0).size() == 3;
  for (const std::string_view name : tokens_first_names) meaning.set_parameter(name, is_packed ? 1 : 0);
  std::vector<ValueId> operands;
  for (const Attention::Side side : {Attention::q, Attention::k, Attention::v}) {
    const bool has_heads = !is_packed && reader.shape_of(side).size() == 4;
    if (!is_packed && !has_heads) reader.fail("q, k and v must all have 4 axes, or all 3");
    const ValueId id =
        has_heads ? reader.input(side)
                  : split_into_heads(reader, side, side == Attention::q ? "q_num_heads" : "kv_num_heads");
    operands.push_back(side == Attention::q ? id : with_past(reader, meaning, side, id));
  }
  const Shape k = reader.graph().type_of(operands[Attention::k]).shape;
  if (reader.has_input(3)) {
    operands.push_back(mask_for(reader, k[meaning.parameter(tokens_first_names[Attention::k]) != 0 ? 1 : 2]));
  }
  meaning.set_parameter("scale", reader.number("scale", 1 / std::sqrt(real(k[3]))));
  meaning.set_parameter("softcap", reader.number("softcap", 0));
  meaning.set_parameter("is_causal", real(reader.integer("is_causal", 0)));
  if (!is_packed) return reader.finish(meaning, operands);
  const ValueId y = reader.add_part("heads", meaning, operands);
  const Shape shape = reader.graph().type_of(y).shape;
  reader.finish(ReshapeAttributes{{shape[0], shape[1], shape[2] * shape[3]}}, {y});
}

/// Returns a table of sines or cosines, with an entry for each token, so that it broadcasts over the heads.
ValueId rotation_table(NodeReader& reader, size_t input, bool has_tokens_first, bool is_interleaved) {
  ValueId id = reader.input(input);
  if (reader.has_input(3)) {
    id = reader.add_part(fmt::format("gather{}", input), GatherAttributes(), {id, reader.input(3)});
  }
  Shape shape = reader.graph().type_of(id).shape;
  if (shape.size() != 3) {
    reader.fail(
        "the tables must be [batch, tokens, pairs], or [positions, pairs] with position_ids of [batch, "
        "tokens]");
  }
  shape.insert(shape.begin() + (has_tokens_first ? 2 : 1), 1);
  shape.insert(shape.end() - (is_interleaved ? 0 : 1), 1);
  return reader.reshaped(fmt::format("table{}", input), id, shape);
}

/// Each pair of features, a and b, turns to a cos - b sin and a sin + b cos.
void read_rotary_embedding(NodeReader& reader) {
  const bool is_packed = reader.shape_of(0).size() != 4;
  const bool is_interleaved = reader.integer("interleaved", 0) != 0;
  const ValueId whole = is_packed ? split_into_heads(reader, 0, "num_heads") : reader.input(0);
  Shape shape = reader.graph().type_of(whole).shape;
  const int64_t size = shape.back();
  if (const int64_t given = reader.integer("rotary_embedding_dim", 0); given != 0) shape.back() = given;
  const int64_t turned = shape.back();
  if (turned < 2 || turned > size || turned % 2 != 0) {
    reader.fail(fmt::format("it cannot turn {} of {} features in pairs", turned, size));
  }
  const auto slice = [&](const char* name, ValueId id, size_t axis, int64_t begin, int64_t count) {
    return reader.add_part(name, SliceAttributes{{{axis, begin, count}}}, {id});
  };
  const size_t pair_axis = is_interleaved ? 4 : 3;
  Shape in_pairs{shape[0], shape[1], shape[2], turned / 2};
  in_pairs.insert(in_pairs.begin() + pair_axis, 2);
  const ValueId x =
      reader.reshaped("pairs", turned < size ? slice("turned", whole, 3, 0, turned) : whole, in_pairs);
  const ValueId a = slice("a", x, pair_axis, 0, 1);
  const ValueId b = slice("b", x, pair_axis, 1, 1);
  const ValueId cosines = rotation_table(reader, 1, is_packed, is_interleaved);
  const ValueId sines = rotation_table(reader, 2, is_packed, is_interleaved);
  const ValueId first = reader.add_part(
      "first", "sub",
      {reader.add_part("a_cos", "mul", {a, cosines}), reader.add_part("b_sin", "mul", {b, sines})});
  const ValueId second = reader.add_part(
      "second", "add",
      {reader.add_part("a_sin", "mul", {a, sines}), reader.add_part("b_cos", "mul", {b, cosines})});
  ValueId y = reader.add_part("concat", ConcatAttributes{pair_axis}, {first, second});
  if (turned < size) {
    y = reader.add_part(
        "whole", ConcatAttributes{3},
        {reader.reshaped("features", y, shape), slice("rest", whole, 3, turned, size - turned)});
  }
  reader.finish(ReshapeAttributes{reader.shape_of(0)}, {y});
}

}  // namespace

NodeReaders attention_readers() {
  return {{"Attention", read_attention}, {"RotaryEmbedding", read_rotary_embedding}};
}

}  // namespace tilesim
