// Reads the norms that take their statistics from the data.
#include <fmt/format.h>

#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

Meaning norm_from_axis(const NodeReader& reader, std::string_view op) {
  const size_t rank = reader.shape_of(0).size();
  return with_attributes(reader,
                         reduction_over(op, axes_from(reader.axis(reader.integer("axis", -1), rank), rank)));
}

std::vector<ValueId> norm_inputs(const NodeReader& reader, bool may_have_bias) {
  std::vector<ValueId> inputs{reader.input(0), reader.input(1)};
  if (may_have_bias && reader.has_input(2)) inputs.push_back(reader.input(2));
  return inputs;
}

/// The mean and the inverse deviation are for training, and take operators of their own, in float32.
void add_statistics(NodeReader& reader, const Meaning& norm) {
  const Meaning mean_of_rows = reduction_over("mean", norm.as<ReductionAttributes>().axes);
  const ValueId x = add_cast(reader, "float32", reader.input(0), onnx_type_of(formats::float32));
  const ValueId mean = reader.add_part("mean", mean_of_rows, {x});
  const ValueId centred = reader.add_part("centre", "sub", {x, mean});
  const ValueId variance =
      reader.add_part("variance", mean_of_rows, {reader.add_part("square", "mul", {centred, centred})});
  const ValueId sum = reader.add_part(
      "sum", "add", {variance, reader.add_scalar("epsilon", formats::float32, norm.parameter("epsilon"))});
  const ValueId inverse = reader.add_part("inverse", "reciprocal", {reader.add_part("root", "sqrt", {sum})});
  for (size_t output = 1; const ValueId id : {mean, inverse}) {
    if (reader.has_output(output)) reader.finish(id, output);
    reader.model().droppable.push_back(id);
    ++output;
  }
  reader.keep_parts_wide();
}

void read_layer_norm(NodeReader& reader) {
  const Meaning norm = norm_from_axis(reader, "layer_norm");
  if (reader.has_output(1) || reader.has_output(2)) add_statistics(reader, norm);
  reader.finish(norm, norm_inputs(reader, true));
}

void read_instance_norm(NodeReader& reader) {
  const Shape x = image_shape_of(reader);
  const Shape per_channel = concatenated({x[1]}, Shape(x.size() - 2, 1));
  reader.finish(with_attributes(reader, reduction_over("instance_norm", axes_from(2, x.size()))),
                {reader.input(0), reader.reshaped("scale", reader.input(1), per_channel),
                 reader.reshaped("bias", reader.input(2), per_channel)});
}

/// Before opset 21 the scale and the bias have a value for each group, and since then one for each channel.
void read_group_norm(NodeReader& reader) {
  const Shape x = reader.shape_of(0);
  const int64_t groups = reader.integer("num_groups", 0);
  if (x.size() < 2 || groups < 1 || x[1] % groups != 0) {
    reader.fail(fmt::format("num_groups must divide the channels, and the input is {}", to_string(x)));
  }
  const Shape parameters{groups, reader.type_of(1).elements() == groups ? 1 : x[1] / groups, 1};
  const Shape in_groups{x[0], groups, x[1] / groups, element_count({x.begin() + 2, x.end()})};
  const ValueId y = reader.add_part("norm", with_attributes(reader, reduction_over("group_norm", {2, 3})),
                                    {reader.reshaped("groups", reader.input(0), in_groups),
                                     reader.reshaped("scale", reader.input(1), parameters),
                                     reader.reshaped("bias", reader.input(2), parameters)});
  reader.finish(ReshapeAttributes{x}, {y});
}

/// The mean square is a pool over the channels, which become the rows of an image.
void read_response_norm(NodeReader& reader) {
  const Shape shape = image_shape_of(reader);
  const int64_t size = reader.integer("size", 0);
  if (size < 1 || size > 1 << 16) reader.fail("size must be from 1 to 65,536");
  const OnnxType own = reader.element_type_of(0);
  const bool widens = own.bits < 32;
  const ValueId x = widens ? reader.add_part("float32", CastAttributes{&formats::float32}, {reader.input(0)},
                                             onnx_type_of(formats::float32))
                           : reader.input(0);
  PoolAttributes window{.averages = true, .kernel = {size, 1}, .counts_padding = true};
  window.window[0] = {.padding_before = (size - 1) / 2, .padding_after = size / 2};
  const Shape image{shape[0], 1, shape[1], element_count({shape.begin() + 2, shape.end()})};
  const ValueId squares = reader.reshaped("image", reader.add_part("square", "mul", {x, x}), image);
  const ValueId means = reader.reshaped("means", reader.add_part("pool", window, {squares}), shape);
  const ValueId y =
      reader.add_part(widens ? "wide" : "", with_attributes(reader, meaning_of("lrn")), {x, means});
  reader.keep_parts_wide();
  reader.finish(widens ? reader.add_part("", CastAttributes{own.format}, {y}, own) : y);
}

}  // namespace

NodeReaders norm_readers() {
  return {{"LayerNormalization", read_layer_norm},
          {"RMSNormalization",
           [](NodeReader& reader) {
             reader.finish(norm_from_axis(reader, "rms_norm"), norm_inputs(reader, false));
           }},
          {"InstanceNormalization", read_instance_norm},
          {"GroupNormalization", read_group_norm},
          {"LRN", read_response_norm}};
}

}  // namespace tilesim
