// Reads Resize, as slices at listed indices along one axis after another.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

/// The scale is `exact_length` / `inputs`. If a scale is given, that length need not be whole.
struct ResizedAxis {
  size_t axis;
  int64_t inputs;
  int64_t outputs;
  double exact_length;
};

enum class Coordinates { half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric };
enum class Nearest { round_prefer_floor, round_prefer_ceil, floor, ceil };

/// Returns where an output lies among the inputs. Dividing last keeps the ties of whole ratios exact.
double source_of(Coordinates mode, const ResizedAxis& along, double output) {
  const double inputs = real(along.inputs);
  const double centred = (output + 0.5) * inputs / along.exact_length - 0.5;
  switch (mode) {
    case Coordinates::half_pixel:
      return centred;
    case Coordinates::half_pixel_symmetric:
      return centred + inputs / 2 * (1 - real(along.outputs) / along.exact_length);
    case Coordinates::pytorch_half_pixel:
      return along.outputs > 1 ? centred : 0;
    case Coordinates::align_corners:
      return along.outputs > 1 ? output * (inputs - 1) / (along.exact_length - 1) : 0;
    case Coordinates::asymmetric:
      return output * inputs / along.exact_length;
  }
  unreachable("the coordinates have a mode");
}

double nearest_to(Nearest mode, double source) {
  switch (mode) {
    case Nearest::round_prefer_floor:
      return std::ceil(source - 0.5);
    case Nearest::round_prefer_ceil:
      return std::floor(source + 0.5);
    case Nearest::floor:
      return std::floor(source);
    case Nearest::ceil:
      return std::ceil(source);
  }
  unreachable("the rounding has a mode");
}

std::vector<double> scales_of(const NodeReader& reader) {
  const size_t input = reader.node().opset < 11 ? 1 : 2;
  if (const NodeAttribute* given = reader.attribute("scales")) return given->numbers;
  return reader.has_input(input) ? values_of(reader.values(input)) : std::vector<double>();
}

std::vector<ResizedAxis> resized_axes(const NodeReader& reader) {
  constexpr double longest_axis = 1 << 24;
  const Shape x = reader.shape_of(0);
  const std::optional<Shape> named = reader.integers("axes");
  const std::vector<size_t> axes = named ? reader.axes(*named, x.size()) : first_axes(x.size());
  const Shape sizes = reader.integers("sizes", 3).value_or(Shape());
  const std::vector<double> scales = scales_of(reader);
  if (sizes.empty() == scales.empty() || sizes.size() + scales.size() != axes.size()) {
    reader.fail(
        fmt::format("it needs either sizes or scales, with a number for each of {} axes", axes.size()));
  }
  std::vector<ResizedAxis> resized;
  for (size_t index = 0; index < axes.size(); ++index) {
    const int64_t inputs = x[axes[index]];
    const double length = sizes.empty() ? scales[index] * real(inputs) : real(sizes[index]);
    if (!(length >= 1 && length <= longest_axis) || inputs == 0)
      reader.fail(fmt::format("axis {} cannot go from {} to {}", axes[index], inputs, length));
    // ONNX multiplies in float32, in which 10 x 0.7 is 7.
    if (length != real(inputs))
      resized.push_back({axes[index], inputs, static_cast<int64_t>(static_cast<float>(length)), length});
  }
  return resized;
}

class Resizer {
 public:
  explicit Resizer(NodeReader& reader)
      : reader_(reader),
        is_linear_(reader.choice("mode", {"nearest", "linear"}) == 1),
        coordinates_(static_cast<Coordinates>(reader.choice(
            "coordinate_transformation_mode",
            {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"}))),
        nearest_(static_cast<Nearest>(
            reader.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}))) {
    reader.choice("keep_aspect_ratio_policy", {"stretch"});
    if (reader.integer("antialias", 0) != 0) reader.fail("antialias is not supported");
    if (reader.node().opset < 11) coordinates_ = Coordinates::asymmetric;
  }

  ValueId resized(ValueId x, const ResizedAxis& along, bool is_last) {
    const std::string name = fmt::format("axis{}", along.axis);
    // Before opset 11, ONNX Runtime rounds down where it enlarges, and up where it shrinks.
    const Nearest old_rounding = along.outputs < along.inputs ? Nearest::ceil : Nearest::floor;
    const Nearest rounding = reader_.node().opset < 11 ? old_rounding : nearest_;
    Shape below;
    Shape above;
    std::vector<double> weights;
    for (int64_t output = 0; output < along.outputs; ++output) {
      const double source =
          std::clamp(source_of(coordinates_, along, real(output)), 0.0, real(along.inputs - 1));
      below.push_back(static_cast<int64_t>(nearest_to(is_linear_ ? Nearest::floor : rounding, source)));
      above.push_back(static_cast<int64_t>(std::ceil(source)));
      weights.push_back(source - real(below.back()));
    }
    if (!is_linear_) return reader_.add_part(is_last ? "" : name, listed_slice(along.axis, below), {x});
    const TensorType type{
        reader_.type_of(0).format,
        concatenated({along.outputs}, Shape(reader_.shape_of(0).size() - along.axis - 1, 1))};
    return reader_.add_part(is_last ? "" : name, "lerp",
                            {reader_.add_part(name + ".below", listed_slice(along.axis, below), {x}),
                             reader_.add_part(name + ".above", listed_slice(along.axis, above), {x}),
                             reader_.add_constant(name + ".weights", type, weights)});
  }

 private:
  NodeReader& reader_;
  bool is_linear_;
  Coordinates coordinates_;
  Nearest nearest_;
};

void read_resize(NodeReader& reader) {
  Resizer resizer(reader);
  const std::vector<ResizedAxis> axes = resized_axes(reader);
  ValueId x = reader.input(0);
  for (const ResizedAxis& along : axes) x = resizer.resized(x, along, &along == &axes.back());
  reader.finish(x);
}

}  // namespace

NodeReaders resize_readers() { return {{"Resize", read_resize}, {"Upsample", read_resize}}; }

}  // namespace tilesim
