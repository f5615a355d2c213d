#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "support/arithmetic.hpp"
#include "workloads/import/onnx/folding.hpp"
#include "workloads/import/onnx/node.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

void reshape_to(NodeReader& reader, Shape shape) {
  reader.finish(ReshapeAttributes{std::move(shape)}, {reader.input(0)});
}

void read_identity(NodeReader& reader) { reader.finish(reader.input(0)); }

void read_dropout(NodeReader& reader) {
  if (reader.integers("training_mode", 2).value_or(Shape{0}) != Shape{0}) {
    reader.fail("the model is in training mode");
  }
  read_identity(reader);
}

void read_reshape(NodeReader& reader) {
  const TensorType from = reader.type_of(0);
  const Shape wanted = reader.required_integers("shape", 1);
  Shape shape = wanted;
  for (size_t axis = 0; axis < std::min(shape.size(), from.shape.size()); ++axis) {
    if (shape[axis] == 0 && reader.integer("allowzero", 0) == 0) shape[axis] = from.shape[axis];
  }
  const auto open = std::find(shape.begin(), shape.end(), -1);
  if (open != shape.end()) *open = 1;
  check_shape_limits(shape, fmt::format("the result of '{}'", reader.node().name), reader.node().location);
  const bool is_valid = std::all_of(shape.begin(), shape.end(), [](int64_t size) { return size >= 0; });
  if (is_valid && open != shape.end() && element_count(shape) > 0) {
    *open = from.elements() / element_count(shape);
  }
  if (!is_valid || element_count(shape) != from.elements()) {
    reader.fail(fmt::format("{} cannot become {}", to_string(from.shape), to_string(wanted)));
  }
  reshape_to(reader, shape);
}

void read_flatten(NodeReader& reader) {
  const Shape from = reader.shape_of(0);
  const int64_t axis = reader.integer("axis", 1);
  const auto boundary = axis == std::ssize(from) ? from.end() : from.begin() + reader.axis(axis, from.size());
  reshape_to(reader, {element_count({from.begin(), boundary}), element_count({boundary, from.end()})});
}

void read_squeeze(NodeReader& reader) {
  const Shape from = reader.shape_of(0);
  const std::vector<size_t> axes = reader.axes(reader.integers("axes", 1).value_or(Shape()), from.size());
  const bool squeezes_all = axes.empty() && !reader.has_input(1);
  Shape shape;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const bool goes = squeezes_all ? from[axis] == 1 : std::count(axes.begin(), axes.end(), axis) > 0;
    if (goes && from[axis] != 1) reader.fail(fmt::format("axis {} of {} is not 1", axis, to_string(from)));
    if (!goes) shape.push_back(from[axis]);
  }
  reshape_to(reader, shape);
}

void read_unsqueeze(NodeReader& reader) {
  Shape shape = reader.shape_of(0);
  const Shape given = reader.required_integers("axes", 1);
  std::vector<size_t> axes = reader.axes(given, shape.size() + given.size());
  std::sort(axes.begin(), axes.end());
  for (const size_t axis : axes) shape.insert(shape.begin() + axis, 1);
  reshape_to(reader, shape);
}

void read_transpose(NodeReader& reader) {
  Shape reversed(reader.shape_of(0).size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Shape order = reader.integers("perm").value_or(reversed);
  if (order.size() != reversed.size()) {
    reader.fail(fmt::format("perm must name all {} axes", reversed.size()));
  }
  reader.finish(TransposeAttributes{reader.axes(order, order.size())}, {reader.input(0)});
}

void read_concat(NodeReader& reader) {
  if (reader.attribute("axis") == nullptr) reader.fail("axis is missing");
  reader.finish(ConcatAttributes{reader.axis(reader.integer("axis", 0), reader.shape_of(0).size())},
                reader.inputs());
}

AxisSlice slice_of(size_t axis, int64_t size, int64_t start, int64_t end, int64_t step) {
  const int64_t lowest = step > 0 ? 0 : -1;
  if (size == 0) return {axis};
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, size + lowest);
  end = std::clamp(end < 0 ? end + size : end, lowest, size + lowest);
  const int64_t count = ceil_div(std::max<int64_t>(step > 0 ? end - start : start - end, 0), std::abs(step));
  return {axis, start, count, count > 1 ? step : 1};
}

void read_slice(NodeReader& reader) {
  const Shape from = reader.shape_of(0);
  const Shape starts = reader.required_integers("starts", 1);
  const Shape ends = reader.required_integers("ends", 2);
  const std::vector<size_t> leading = first_axes(starts.size());
  const std::vector<size_t> axes =
      reader.axes(reader.integers("axes", 3).value_or(Shape(leading.begin(), leading.end())), from.size());
  const Shape steps = reader.integers("steps", 4).value_or(Shape(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size() ||
      std::count(steps.begin(), steps.end(), 0) > 0) {
    reader.fail("starts, ends, axes and steps must have one length, and no step may be 0");
  }
  SliceAttributes slice;
  for (size_t i = 0; i < axes.size(); ++i) {
    const AxisSlice part = slice_of(axes[i], from[axes[i]], starts[i], ends[i], steps[i]);
    if (part.count != from[axes[i]] || part.step != 1) slice.axes.push_back(part);
  }
  reader.finish(slice, {reader.input(0)});
}

Shape split_sizes(const NodeReader& reader, int64_t whole) {
  const int64_t parts = std::ssize(reader.node().outputs);
  if (reader.integer("num_outputs", parts) != parts) {
    reader.fail("num_outputs is not the number of its outputs");
  }
  Shape sizes = reader.integers("split", 1).value_or(Shape());
  if (sizes.empty()) {
    sizes.assign(parts, ceil_div(whole, parts));
    sizes.back() = whole - (parts - 1) * sizes.back();
  }
  const bool are_in_range =
      std::all_of(sizes.begin(), sizes.end(), [&](int64_t size) { return size >= 0 && size <= whole; });
  if (std::ssize(sizes) != parts || !are_in_range ||
      std::accumulate(sizes.begin(), sizes.end(), int64_t{0}, checked_add) != whole) {
    reader.fail(
        fmt::format("an axis of {} cannot be split into {} parts as {}", whole, parts, to_string(sizes)));
  }
  return sizes;
}

void read_split(NodeReader& reader) {
  const Shape from = reader.shape_of(0);
  const size_t axis = reader.axis(reader.integer("axis", 0), from.size());
  const Shape sizes = split_sizes(reader, from[axis]);
  int64_t begin = 0;
  for (size_t part = 0; part < sizes.size(); begin += sizes[part++]) {
    if (!reader.node().outputs[part].empty()) {
      reader.finish(SliceAttributes{{{axis, begin, sizes[part]}}}, {reader.input(0)}, part);
    }
  }
}

/// Expand becomes a slice with steps of zero. A constant is folded instead, within the size limit.
void read_expand(NodeReader& reader) {
  const Shape own = reader.shape_of(0);
  const Shape wanted = reader.required_integers("shape", 1);
  if (reader.is_in_a_model() && has_constant_data(reader.graph().values[reader.input(0)])) {
    return reader.finish(reader.element_type_of(0),
                         broadcast_to(reader.values(0), common_shape({own, wanted})));
  }
  const std::optional<Shape> shape = broadcast_shape(own, wanted);
  if (!shape || std::any_of(shape->begin(), shape->end(), [](int64_t size) { return size < 0; })) {
    reader.fail("the shapes do not broadcast");
  }
  const Shape from = concatenated(Shape(shape->size() - own.size(), 1), own);
  SliceAttributes repeats;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] != (*shape)[axis]) repeats.axes.push_back({axis, 0, (*shape)[axis], 0});
  }
  if (repeats.axes.empty()) return reshape_to(reader, from);
  reader.finish(repeats, {reader.reshaped("reshape", reader.input(0), from)});
}

void read_tile(NodeReader& reader) {
  constexpr int64_t longest_axis = 1 << 24;
  const Shape from = reader.shape_of(0);
  const Shape repeats = reader.required_integers("repeats", 1);
  if (repeats.size() != from.size()) {
    reader.fail(fmt::format("repeats must have a number for each of the {} axes", from.size()));
  }
  ValueId x = reader.input(0);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (repeats[axis] == 1) continue;
    if (repeats[axis] < 0 || checked_multiply(from[axis], repeats[axis]) > longest_axis) {
      reader.fail(fmt::format("axis {} cannot be repeated {} times", axis, repeats[axis]));
    }
    Shape indices(from[axis] * repeats[axis]);
    for (int64_t place = 0; int64_t & index : indices) index = place++ % from[axis];
    const bool is_last = std::count(repeats.begin() + axis + 1, repeats.end(), 1) ==
                         std::ssize(from) - 1 - static_cast<int64_t>(axis);
    x = reader.add_part(is_last ? "" : fmt::format("axis{}", axis), listed_slice(axis, std::move(indices)),
                        {x});
  }
  reader.finish(x);
}

int64_t block_size_of(const NodeReader& reader) {
  const int64_t size = reader.integer("blocksize", 0);
  if (reader.shape_of(0).size() != 4 || size < 1 || size > 1 << 16) {
    reader.fail("it needs an input with 4 axes, and a blocksize above 0");
  }
  return size;
}

void rearrange(NodeReader& reader, const Shape& blocks, const std::vector<size_t>& order,
               const Shape& result) {
  const ValueId moved = reader.add_part("transpose", TransposeAttributes{order},
                                        {reader.reshaped("blocks", reader.input(0), blocks)});
  reader.finish(ReshapeAttributes{result}, {moved});
}

void read_depth_to_space(NodeReader& reader) {
  const int64_t size = block_size_of(reader);
  const Shape x = reader.shape_of(0);
  const int64_t channels = x[1] / size / size;
  const Shape result{x[0], channels, x[2] * size, x[3] * size};
  if (reader.choice("mode", {"DCR", "CRD"}) == 0) {
    return rearrange(reader, {x[0], size, size, channels, x[2], x[3]}, {0, 3, 4, 1, 5, 2}, result);
  }
  rearrange(reader, {x[0], channels, size, size, x[2], x[3]}, {0, 1, 4, 2, 5, 3}, result);
}

void read_space_to_depth(NodeReader& reader) {
  const int64_t size = block_size_of(reader);
  const Shape x = reader.shape_of(0);
  const std::vector<size_t> order = reader.choice("mode", {"DCR", "CRD"}) == 0
                                        ? std::vector<size_t>{0, 3, 5, 1, 2, 4}
                                        : std::vector<size_t>{0, 1, 3, 5, 2, 4};
  rearrange(reader, {x[0], x[1], x[2] / size, size, x[3] / size, size}, order,
            {x[0], x[1] * size * size, x[2] / size, x[3] / size});
}

/// Negative amounts crop. The crop follows the padding in constant mode, and precedes it in the other modes.
void read_pad(NodeReader& reader) {
  const Shape from = reader.shape_of(0);
  const Shape amounts = reader.required_integers("pads", 1);
  const std::optional<Shape> given_axes = reader.integers("axes", 3);
  const std::vector<size_t> axes =
      given_axes ? reader.axes(*given_axes, from.size()) : first_axes(from.size());
  if (amounts.size() != 2 * axes.size()) {
    reader.fail(
        fmt::format("pads must have {} entries: the starts of all axes, and then the ends", 2 * axes.size()));
  }
  PadAttributes pad{Shape(from.size()), Shape(from.size()), reader.number("value", 0),
                    static_cast<PadMode>(reader.choice("mode", {"constant", "reflect", "edge", "wrap"}))};
  if (reader.has_input(2) && reader.type_of(2).elements() > 0) pad.value = reader.scalar(2);
  SliceAttributes crop;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t before = pad.before[axes[i]] = std::max<int64_t>(amounts[i], 0);
    const int64_t after = pad.after[axes[i]] = std::max<int64_t>(amounts[i + axes.size()], 0);
    const int64_t size = from[axes[i]] + (pad.mode == PadMode::constant ? before + after : 0);
    const int64_t kept = size + amounts[i] - before + amounts[i + axes.size()] - after;
    if (kept < 0) reader.fail(fmt::format("the pads take more from axis {} than it has", axes[i]));
    if (kept < size) crop.axes.push_back({axes[i], before - amounts[i], kept});
  }
  if (crop.axes.empty()) return reader.finish(pad, {reader.input(0)});
  if (pad.mode == PadMode::constant) {
    return reader.finish(crop, {reader.add_part("pad", pad, {reader.input(0)})});
  }
  reader.finish(pad, {reader.add_part("crop", crop, {reader.input(0)})});
}

}  // namespace

NodeReaders layout_readers() {
  return {{"Identity", read_identity},
          {"Dropout", read_dropout},
          {"Reshape", read_reshape},
          {"Flatten", read_flatten},
          {"Squeeze", read_squeeze},
          {"Unsqueeze", read_unsqueeze},
          {"Transpose", read_transpose},
          {"Concat", read_concat},
          {"Slice", read_slice},
          {"Split", read_split},
          {"Tile", read_tile},
          {"DepthToSpace", read_depth_to_space},
          {"SpaceToDepth", read_space_to_depth},
          {"Expand", read_expand},
          {"Pad", read_pad}};
}

}  // namespace tilesim
