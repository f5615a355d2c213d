// This file lists each instruction's fields in the text form. Both the writer and the reader walk the lists.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

#include "isa/program.hpp"

namespace tilesim {

inline constexpr std::string_view program_header = "tilesim-program 1";

/// The writer passes const instructions and the reader does not.
template <class T, class Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

void visit_fields(auto& /*fields*/, MaybeConst<Sync> auto& /*sync*/) {}

void visit_fields(auto& fields, MaybeConst<TransferDescriptor> auto& descriptor) {
  fields.element_bytes("element_bytes", descriptor.element_bytes);
  fields.address("source", descriptor.source_address);
  fields.address("destination", descriptor.destination_address);
  fields.axes("axis", descriptor.axes);
}

void visit_fields(auto& fields, MaybeConst<Transfer> auto& transfer) {
  fields.flag("live", transfer.is_control);
  if (fields.has("tag", transfer.tag.has_value())) {
    fields.require(transfer.route != Transfer::Route::between_tiles, "only a load or a store has a tag");
    fields.tag("tag", transfer.tag);
  }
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
  if (!cast.to->is_microscaled()) return;
  fields.count("block_length", cast.blocks.length);
  fields.count("block_stride", cast.blocks.inner);
  fields.require(
      cast.count % cast.blocks.length == 0 && cast.count / cast.blocks.length % cast.blocks.inner == 0,
      "count must be a multiple of block_length x block_stride");
}

void visit_fields(auto& fields, MaybeConst<MatrixEpilogue> auto& epilogue) {
  fields.arithmetic_format("from", epilogue.from);
  fields.arithmetic_format("to", epilogue.to);
  fields.count("depth", epilogue.depth);
  fields.shape("shape", epilogue.shape);
  fields.operand("source", epilogue.source, epilogue.shape.size() + 1);
  fields.operand("destination", epilogue.destination, epilogue.shape.size());
  if (fields.has("bias", epilogue.bias_format != nullptr)) {
    fields.arithmetic_format("bias_format", epilogue.bias_format);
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

void visit_fields(auto& fields, MaybeConst<Matrix> auto& matrix) {
  fields.arithmetic_format("input_format", matrix.input_format);
  fields.arithmetic_format("weight_format", matrix.weight_format);
  fields.arithmetic_format("partials_format", matrix.partials_format);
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

void visit_fields(auto& fields, MaybeConst<Convolve> auto& work) {
  fields.count("groups", work.groups);
  fields.count("batch", work.batch);
  fields.count("channels", work.channels);
  fields.count("filters", work.n);
  visit_slide(fields, "row", work.rows);
  visit_slide(fields, "column", work.columns);
  fields.typed("input", work.input, 4);
  fields.typed("filter", work.filter, 3);
  fields.typed("result", work.result, 4);
  const auto is_float = [](const Typed& operand) { return holds_exactly(formats::float32, *operand.format); };
  fields.require((is_float(work.input) && is_float(work.filter) && is_float(work.result)) ||
                     (work.input.format == &formats::int8 && work.filter.format == &formats::int8 &&
                      work.result.format == &formats::int32),
                 "a convolution takes floats of at most 32 bits, or int8 with an int32 result");
  fields.integer("input_zero_point", work.input_zero_point, -128, 127);
  visit_scale(fields, work.scale, 0);
}

void visit_fields(auto& fields, MaybeConst<ArrayJob> auto& job) {
  visit_fields(fields, job.work);
  fields.count("block_pixels", job.blocking.m);
  fields.count("block_filters", job.blocking.n);
  fields.count("block_terms", job.blocking.k);
  fields.flag("filters_outermost", job.blocking.n_outermost);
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
