// This file lists each instruction's fields in the text form. Both the writer and the reader walk the lists.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

#include "isa/array_steps.hpp"
#include "isa/program.hpp"

namespace tilesim {

inline constexpr std::string_view program_header = "tilesim-program 1";

/// The writer passes const instructions and the reader does not.
template <class T, class Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

inline constexpr std::array<std::string_view, 3> block_cast_steps{"find_scales", "pack", "unpack"};
inline std::string_view name_of(BlockCast::Step step) {
  return block_cast_steps.at(static_cast<size_t>(step));
}

inline BlockCast::Step block_cast_step_named(std::string_view name, const Location& where) {
  const auto* const found = std::find(block_cast_steps.begin(), block_cast_steps.end(), name);
  if (found != block_cast_steps.end()) return static_cast<BlockCast::Step>(found - block_cast_steps.begin());
  throw InputError(where,
                   unknown_name_message("step", name, {block_cast_steps.begin(), block_cast_steps.end()}));
}

void visit_fields(auto& /*fields*/, MaybeConst<Sync> auto& /*sync*/) {}

void visit_fields(auto& fields, MaybeConst<TransferDescriptor> auto& descriptor) {
  fields.element_bytes("element_bytes", descriptor.element_bytes);
  fields.address("source", descriptor.source_address);
  fields.address("destination", descriptor.destination_address);
  fields.axes("axis", descriptor.axes);
}

void visit_fields(auto& fields, MaybeConst<Transfer> auto& transfer) {
  fields.flag("live", transfer.is_control);
  if (fields.has("tag", transfer.tag.has_value())) fields.tag("tag", transfer.tag);
  visit_fields(fields, transfer.descriptor);
  auto& indexing = transfer.descriptor.indexing;
  if (!fields.has("indices", indexing.is_used())) return;
  fields.require(
      transfer.route == Transfer::Route::from_dram && !transfer.tag && !transfer.descriptor.axes.empty(),
      "only a load with an axis, and without a tag, has indices");
  fields.address("indices", indexing.indices);
  fields.count("entries", indexing.entries);
  fields.count("entry_bytes", indexing.entry_bytes);
}

void visit_fields(auto& fields, MaybeConst<Wait> auto& wait) { fields.address("tag", wait.tag); }

void visit_fields(auto& fields, MaybeConst<Fill> auto& fill) {
  fields.element_bytes("element_bytes", fill.element_bytes);
  fields.shape("shape", fill.shape);
  fields.operand("destination", fill.destination, fill.shape.size());
  if (fields.has("byte", fill.byte != 0)) fields.integer("byte", fill.byte, 0, 255);
}

void visit_fields(auto& fields, MaybeConst<Copy> auto& copy) {
  fields.element_bytes("element_bytes", copy.element_bytes);
  fields.shape("shape", copy.shape);
  fields.operand("source", copy.source, copy.shape.size());
  fields.operand("destination", copy.destination, copy.shape.size());
}

void visit_scale(auto& fields, auto& scale, size_t rank) {
  fields.scale("log2_scale", scale, rank);
  fields.flag("checked", scale.checked);
}

void visit_cast_mode(auto& fields, auto& cast) {
  fields.choice("rounding", cast.rounding, rounding_named);
  fields.choice("overflow", cast.overflow, instruction_overflow_named);
  visit_scale(fields, cast.scale, 0);
}

void visit_fields(auto& fields, MaybeConst<Cast> auto& cast) {
  fields.format("from", cast.from);
  fields.format("to", cast.to);
  fields.count("count", cast.count);
  fields.address("source", cast.source);
  fields.address("destination", cast.destination);
  visit_cast_mode(fields, cast);
  if (!cast.to->is_scaled()) return;
  fields.count("block_length", cast.block_length);
  fields.count("block_stride", cast.block_stride);
  fields.require(
      cast.count % cast.block_length == 0 && cast.count / cast.block_length % cast.block_stride == 0,
      "count must be a multiple of block_length x block_stride");
}

void visit_fields(auto& fields, MaybeConst<BlockCast> auto& cast) {
  auto& [shape, block, axis] = cast.blocks;
  fields.choice("step", cast.step, block_cast_step_named);
  fields.format("format", cast.format);
  fields.require(
      cast.format->is_scaled() || (cast.format->can_be_packed() && cast.step != BlockCast::Step::find_scales),
      "the format must be scaled or packed, and only a scaled one has scales to find");
  fields.shape("shape", shape);
  fields.shape("block", block);
  fields.require(!shape.empty() && block.size() == shape.size(),
                 "the shape needs an axis, and the block has as many");
  fields.index("axis", axis, shape.size());
  fields.typed("values", cast.values, shape.size());
  fields.require(!cast.values.format->is_scaled(), "the values must be in a format without scales");
  if (cast.step != BlockCast::Step::find_scales) fields.operand("codes", cast.codes, shape.size());
  if (cast.format->is_scaled()) fields.operand("scales", cast.scales, shape.size());
  if (cast.format->scaling.has_tensor_scale) fields.address("tensor_scale", cast.tensor_scale);
  visit_cast_mode(fields, cast);
}

void visit_fields(auto& fields, MaybeConst<MatrixEpilogue> auto& epilogue) {
  fields.format("from", epilogue.from);
  fields.format("to", epilogue.to);
  const bool adds_integers = epilogue.from == &formats::int32 && epilogue.to == &formats::int32;
  fields.require(adds_integers || (holds_exactly(formats::float32, *epilogue.from) &&
                                   holds_exactly(formats::float32, *epilogue.to)),
                 "from and to must be float formats of at most 32 bits, or both int32");
  fields.count("depth", epilogue.depth);
  fields.shape("shape", epilogue.shape);
  fields.operand("source", epilogue.source, epilogue.shape.size() + 1);
  fields.operand("destination", epilogue.destination, epilogue.shape.size());
  if (fields.has("bias", epilogue.bias_format != nullptr)) {
    fields.format("bias_format", epilogue.bias_format);
    fields.require(epilogue.bias_format->bits <= 32 && epilogue.bias_format->is_float() != adds_integers,
                   "the bias must have at most 32 bits, and be a float if the partials are");
    fields.operand("bias", epilogue.bias, epilogue.shape.size());
  }
  if (fields.has("lowest", std::isfinite(epilogue.lowest))) fields.number("lowest", epilogue.lowest);
  if (fields.has("highest", std::isfinite(epilogue.highest))) fields.number("highest", epilogue.highest);
  if (fields.has("step", !epilogue.ops.empty())) fields.scalar_ops("step", epilogue.ops, 1);
  if (fields.has("cast", epilogue.cast.to != nullptr)) {
    fields.format("cast", epilogue.cast.to);
    visit_cast_mode(fields, epilogue.cast);
  }
}

void visit_fields(auto& fields, MaybeConst<Map> auto& map) {
  fields.shape("shape", map.shape);
  fields.sources("source", map.sources, map.shape.size());
  fields.scalar_ops("step", map.ops, map.sources.size());
  fields.typed("destination", map.destination, map.shape.size());
}

void visit_fields(auto& fields, MaybeConst<Reduce> auto& reduce) {
  fields.choice("function", reduce.function, function_named);
  fields.require(record_of(reduce.function).arity == 2, "the function must take two arguments");
  fields.flag("running", reduce.running);
  fields.shape("shape", reduce.shape);
  fields.shape("terms", reduce.terms);
  fields.typed("source", reduce.source, reduce.source_shape().size());
  fields.typed("destination", reduce.destination, reduce.destination_shape().size());
  if (fields.has("lanes", reduce.lanes > 1)) {
    fields.integer("lanes", reduce.lanes, 1, reduce.running ? 1 : element_count(reduce.terms));
  }
}

void visit_fields(auto& fields, MaybeConst<Lookup> auto& lookup) {
  fields.flag("search", lookup.search);
  fields.count("entries", lookup.entries);
  fields.shape("shape", lookup.shape);
  fields.typed("keys", lookup.keys, lookup.shape.size());
  fields.typed("table", lookup.table, lookup.shape.size() + 1);
  fields.operand("destination", lookup.destination, lookup.shape.size());
}

void visit_patch_operand(auto& fields, std::string_view key, auto& operand, size_t rank) {
  fields.typed(key, operand, rank);
  fields.require(holds_exactly(formats::float32, *operand.format),
                 "a transform takes float formats of at most 32 bits");
}

void visit_fields(auto& fields, MaybeConst<Transform> auto& transform) {
  constexpr int64_t longest_side = 16;
  fields.arithmetic_format("arithmetic", transform.arithmetic);
  fields.integer("outputs", transform.outputs, 1, longest_side);
  fields.integer("inputs", transform.inputs, 1, longest_side);
  fields.numbers("coefficients", transform.coefficients, transform.outputs * transform.inputs);
  fields.shape("shape", transform.shape);
  visit_patch_operand(fields, "source", transform.source, transform.shape.size() + 2);
  visit_patch_operand(fields, "destination", transform.destination, transform.shape.size() + 2);
  fields.scales("source_scales", transform.source_scales, transform.inputs * transform.inputs);
  fields.scales("destination_scales", transform.destination_scales, transform.outputs * transform.outputs);
  fields.flag("checked", transform.checked);
  fields.integer("headroom", transform.headroom, 0, highest_log2_scale);
  if (fields.has("bias", transform.bias.format != nullptr)) {
    visit_patch_operand(fields, "bias", transform.bias, transform.shape.size());
  }
}

void visit_encoding(auto& fields, std::string_view operand, auto& encoding, size_t table_rank) {
  constexpr int64_t longest_side = 1 << 20;
  const auto key = [&](std::string_view name) { return std::string(operand).append("_").append(name); };
  if (!fields.has(key("element"), encoding.is_used())) return;
  fields.multiplied_format(key("element"), encoding.element);
  fields.flag(key("packed"), encoding.is_packed);
  fields.require(!encoding.element->is_scaled() && (!encoding.is_packed || encoding.element->can_be_packed()),
                 "an element has no scale of its own, and is packed only if it has under 16 bits, but not 8");
  fields.integer(key("block_rows"), encoding.block.rows, 1, longest_side);
  fields.integer(key("block_length"), encoding.block.length, 0, longest_side);
  for (const Table table : all_tables) {
    if (!fields.has(key(table_names[table]), encoding.has(table))) continue;
    fields.typed(key(table_names[table]), encoding.tables[table], table_rank);
    fields.require(can_be_multiplied(*encoding.tables[table].format),
                   "a table holds floats of at most 32 bits, or bytes");
  }
}

/// Integers have int32 sums, unless scales make floats of those.
void require_sums(auto& fields, const Format& input, const Format& weights, bool has_scales,
                  const Format& sums) {
  const bool are_integers = !input.is_float() && !weights.is_float() && !has_scales;
  fields.require(are_integers ? &sums == &formats::int32 : holds_exactly(formats::float32, sums),
                 "the results must be floats of at most 32 bits, or int32 for integers without scales");
}

void visit_fields(auto& fields, MaybeConst<Matrix> auto& matrix) {
  fields.multiplied_format("input_format", matrix.input_format);
  fields.multiplied_format("weight_format", matrix.weight_format);
  fields.format("partials_format", matrix.partials_format);
  fields.count("block_inputs", matrix.block_inputs);
  fields.count("block_outputs", matrix.block_outputs);
  fields.count("groups", matrix.shape.groups);
  fields.count("batch", matrix.shape.batch);
  fields.count("rows", matrix.shape.rows);
  fields.count("columns", matrix.shape.columns);
  fields.count("kernel_rows", matrix.shape.kernel_rows);
  fields.count("kernel_columns", matrix.shape.kernel_columns);
  fields.count("in_blocks", matrix.shape.in_blocks);
  fields.count("out_blocks", matrix.shape.out_blocks);
  fields.operand("input", matrix.input, 6);
  fields.operand("weights", matrix.weights, 4);
  fields.operand("partials", matrix.partials, 4);
  fields.flag("accumulate", matrix.accumulate);
  visit_scale(fields, matrix.scale, 3);
  if (fields.has("block_groups", matrix.lanes.are_used())) {
    fields.integer("block_groups", matrix.lanes.groups, 1, 4096);
    fields.integer("block_taps", matrix.lanes.taps, 1, 4096);
  }
  visit_encoding(fields, "input", matrix.input_encoding, 7);
  visit_encoding(fields, "weight", matrix.weight_encoding, 5);
  if (fields.has("input_zero_point", matrix.input_zero_point != 0)) {
    fields.integer("input_zero_point", matrix.input_zero_point, -128, 127);
  }
  fields.require(!matrix.is_encoded() || !matrix.scale.in_memory || matrix.scale.in_memory->strides[2] == 0,
                 "with an encoded operand, all input blocks have one log2 scale");
  require_sums(fields, *matrix.input_format, *matrix.weight_format, matrix.promotes_with_scales(),
               *matrix.partials_format);
}

void visit_slide(auto& fields, std::string_view axis, auto& slide) {
  constexpr int64_t largest_step = 1 << 20;
  const auto key = [&](std::string_view name) { return std::string(axis).append(name); };
  fields.count(key("_inputs"), slide.inputs);
  fields.count(key("_outputs"), slide.outputs);
  fields.count(key("_taps"), slide.taps);
  fields.integer(key("_stride"), slide.stride, 1, largest_step);
  fields.integer(key("_dilation"), slide.dilation, 1, largest_step);
  fields.address(key("_padding"), slide.padding);
}

/// An output stage takes the sums in a format of its own.
void visit_fields(auto& fields, MaybeConst<Convolve> auto& work, const Format* sums = nullptr) {
  fields.count("groups", work.groups);
  fields.count("batch", work.batch);
  fields.count("channels", work.channels);
  fields.count("filters", work.n);
  visit_slide(fields, "row", work.rows);
  visit_slide(fields, "column", work.columns);
  fields.typed("input", work.input, 4);
  fields.typed("filter", work.filter, 3);
  fields.typed("result", work.result, 4);
  visit_encoding(fields, "input", work.input_encoding, 4);
  visit_encoding(fields, "filter", work.filter_encoding, 4);
  fields.require(
      can_be_multiplied(*work.input.format) && can_be_multiplied(*work.filter.format) &&
          (work.input.format->is_float() == work.filter.format->is_float() || work.promotes_with_scales()),
      "a convolution takes floats of at most 32 bits, or integers of at most 8");
  require_sums(fields, *work.input.format, *work.filter.format, work.promotes_with_scales(),
               sums != nullptr ? *sums : *work.result.format);
  fields.require(has_tables_in_runs(work),
                 "a table's entries must follow the pixels, or the taps, at one stride");
  fields.integer("input_zero_point", work.input_zero_point, -128, 127);
  visit_scale(fields, work.scale, 0);
}

void visit_blocking(auto& fields, MaybeConst<ArrayJob> auto& job) {
  fields.count("block_pixels", job.blocking.m);
  fields.count("block_filters", job.blocking.n);
  fields.count("block_terms", job.blocking.k);
  fields.require(
      job.blocking.k % terms_grain(job.work) == 0 || job.blocking.k / job.work.taps() >= job.work.channels,
      "a block's terms must not cut a pack, or a run of channels at one scale");
  fields.flag("filters_outermost", job.blocking.n_outermost);
}

/// The stage's formats come first, because they say whether there are products.
void visit_stage(auto& fields, MaybeConst<ArrayJob> auto& job) {
  constexpr bool reads = !std::is_const_v<std::remove_reference_t<decltype(job)>>;
  if constexpr (reads) job.stage.emplace();
  auto& stage = job.stage.value();
  fields.format("stage", stage.format);
  if (fields.has("sums", job.multiplies())) {
    fields.format("sums", stage.sums);
    visit_fields(fields, job.work, stage.sums);
  } else {
    Shape shape = reads ? Shape() : result_shape(job.work);
    fields.shape("shape", shape);
    fields.require(shape.size() == 4, "the shape has four axes: groups, images, filters and pixels");
    if constexpr (reads) job.work = work_without_products(shape);
    fields.typed("result", job.work.result, shape.size());
  }
  fields.sources("operand", stage.operands, 4);
  if (fields.has("step", !stage.ops.empty())) {
    fields.scalar_ops("step", stage.ops, stage.operands.size() + (job.multiplies() ? 1 : 0));
  }
  if (fields.has("cast", stage.cast.to != nullptr)) {
    fields.format("cast", stage.cast.to);
    fields.choice("rounding", stage.cast.rounding, rounding_named);
    fields.choice("overflow", stage.cast.overflow, instruction_overflow_named);
    fields.scale("cast_log2_scale", stage.cast.scale, 0);
    fields.flag("cast_checked", stage.cast.scale.checked);
  }
  fields.require(
      is_sound_stage(job),
      "a stage has at most 8 operands and 64 steps, plain formats of at most 32 bits, and no stochastic "
      "rounding; without steps it has one source, in its own format; it ends in the result's format");
}

void visit_fields(auto& fields, MaybeConst<ArrayJob> auto& job) {
  if (fields.has("stage", job.stage.has_value())) {
    visit_stage(fields, job);
  } else {
    visit_fields(fields, job.work);
  }
  visit_blocking(fields, job);
  if (fields.has("block_groups", job.blocking.groups > 1)) {
    fields.integer("block_groups", job.blocking.groups, 1, job.work.groups);
  }
  if (fields.has("buffered", job.buffered != 0)) {
    fields.integer("buffered", job.buffered, 0,
                   (int64_t{1} << (array_operands.size() + job.stage_operand_count())) - 1);
  }
}

template <class T, class Fields>
concept HasFieldsFor = requires(Fields& fields, T& instruction) {
  visit_fields(fields, instruction);
};

template <class Fields>
void visit_operation_fields(Fields& fields, MaybeConst<Operation> auto& operation) {
  dispatch(operation, [&](HasFieldsFor<Fields> auto& each) { visit_fields(fields, each); });
}

void visit_fields(auto& fields, MaybeConst<DramTensor> auto& tensor) {
  fields.format("format", tensor.type.format);
  fields.tensor_shape("shape", tensor.type.shape);
  fields.address("address", tensor.address);
  if (!fields.has("order", !tensor.order.empty())) return;
  fields.tensor_shape("order", tensor.order);
  const std::vector<size_t> axes = first_axes(tensor.type.shape.size());
  fields.require(std::is_permutation(tensor.order.begin(), tensor.order.end(), axes.begin(), axes.end(),
                                     [](auto a, auto b) { return std::cmp_equal(a, b); }),
                 "the order must name each axis once");
}

}  // namespace tilesim
