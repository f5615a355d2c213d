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

enum class Interpolation { nearest, linear, cubic };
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

/// This is Keys's cubic convolution kernel, whose parameter is `a`.
double cubic_weight(double distance, double a) {
  const double d = std::abs(distance);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : (((d - 5) * d + 8) * d - 4) * a;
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
    if (!(length >= 1 && length <= longest_axis) || inputs == 0) {
      reader.fail(fmt::format("axis {} cannot go from {} to {}", axes[index], inputs, length));
    }
    // ONNX multiplies in float32, in which 10 x 0.7 is 7.
    if (length != real(inputs)) {
      resized.push_back({axes[index], inputs, static_cast<int64_t>(static_cast<float>(length)), length});
    }
  }
  return resized;
}

class Resizer {
 public:
  explicit Resizer(NodeReader& reader)
      : reader_(reader),
        interpolation_(static_cast<Interpolation>(reader.choice("mode", {"nearest", "linear", "cubic"}))),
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
    const std::string result = is_last ? "" : name;
    std::vector<double> sources;
    for (int64_t output = 0; output < along.outputs; ++output) {
      sources.push_back(source_of(coordinates_, along, real(output)));
    }
    switch (interpolation_) {
      case Interpolation::nearest:
        return pick(result, x, along, sources, nearest_for(along));
      case Interpolation::linear:
        return reader_.add_part(result, "lerp", neighbours(name, x, along, sources));
      case Interpolation::cubic:
        return cubic(name, result, x, along, sources);
    }
    unreachable("the interpolation has a mode");
  }

 private:
  /// Before opset 11, ONNX Runtime rounds down where it enlarges, and up where it shrinks.
  Nearest nearest_for(const ResizedAxis& along) const {
    if (reader_.node().opset >= 11) return nearest_;
    return along.outputs < along.inputs ? Nearest::ceil : Nearest::floor;
  }

  /// Takes the input that is `offset` places from each rounded source, or the one at the edge.
  ValueId pick(const std::string& name, ValueId x, const ResizedAxis& along,
               const std::vector<double>& sources, Nearest rounding, int offset = 0) {
    Shape indices;
    for (const double source : sources) {
      indices.push_back(static_cast<int64_t>(
          std::clamp(nearest_to(rounding, source) + offset, 0.0, real(along.inputs - 1))));
    }
    return reader_.add_part(name, listed_slice(along.axis, indices), {x});
  }

  ValueId add_weights(const std::string& name, const ResizedAxis& along, std::span<const double> weights) {
    const Shape shape = concatenated({along.outputs}, Shape(reader_.shape_of(0).size() - along.axis - 1, 1));
    return reader_.add_constant(name + ".weights", {reader_.type_of(0).format, shape}, weights);
  }

  std::vector<ValueId> neighbours(const std::string& name, ValueId x, const ResizedAxis& along,
                                  std::vector<double> sources) {
    std::vector<double> weights;
    for (double& source : sources) {
      source = std::clamp(source, 0.0, real(along.inputs - 1));
      weights.push_back(source - std::floor(source));
    }
    return {pick(name + ".below", x, along, sources, Nearest::floor),
            pick(name + ".above", x, along, sources, Nearest::ceil), add_weights(name, along, weights)};
  }

  ValueId cubic(const std::string& name, const std::string& result, ValueId x, const ResizedAxis& along,
                const std::vector<double>& sources) {
    if (reader_.integer("exclude_outside", 0) != 0) reader_.fail("exclude_outside is not supported");
    const double a = reader_.number("cubic_coeff_a", -0.75);
    const auto term = [&](int offset) {
      const std::string tap = fmt::format("{}.tap{}", name, offset + 1);
      std::vector<double> weights = sources;
      for (double& weight : weights) weight = cubic_weight(weight - std::floor(weight) - offset, a);
      return reader_.add_part(
          tap + ".term", "mul",
          {pick(tap, x, along, sources, Nearest::floor, offset), add_weights(tap, along, weights)});
    };
    ValueId sum = term(-1);
    for (const int offset : {0, 1, 2}) {
      sum = reader_.add_part(offset == 2 ? result : fmt::format("{}.sum{}", name, offset + 1), "add",
                             {sum, term(offset)});
    }
    return sum;
  }

  NodeReader& reader_;
  Interpolation interpolation_;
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
