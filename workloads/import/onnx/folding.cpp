#include "workloads/import/onnx/folding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/arithmetic.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

Tensor sliced(const Tensor& tensor, const SliceAttributes& slice, const Shape& shape) {
  Shape strides = row_major_strides(tensor.type.shape);
  int64_t first = 0;
  for (const AxisSlice& part : slice.axes) {
    first += part.begin * strides[part.axis];
    strides[part.axis] *= part.step;
  }
  std::vector<int64_t> offsets = offsets_of(shape, strides);
  for (int64_t& offset : offsets) offset += first;
  return gathered(tensor, shape, offsets);
}

Tensor joined_along(size_t axis, const std::vector<const Tensor*>& parts, const TensorType& type) {
  Tensor result{type};
  const int64_t rows =
      type.elements() == 0 ? 0 : element_count({type.shape.begin(), type.shape.begin() + axis});
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor* part : parts) {
      const int64_t row_bytes = part->type.bytes() / rows;
      result.bytes.insert(result.bytes.end(), part->bytes.begin() + row * row_bytes,
                          part->bytes.begin() + (row + 1) * row_bytes);
    }
  }
  return result;
}

/// ONNX leaves open what a float beyond the type's range becomes. It saturates, as on the device. For the
/// types of less than a byte ONNX Runtime wraps and ONNX's own tests may have zero, so those refuse it.
Tensor from_floats(const OnnxType& type, const Shape& shape, const std::vector<double>& values) {
  if (type.is_float()) return tensor_of({type.format, shape}, values);
  std::vector<int64_t> integers;
  for (const double value : values) {
    const auto whole =
        static_cast<int64_t>(encode(formats::int64, value, {.rounding = Rounding::toward_zero}));
    if (type.kind == OnnxType::Kind::boolean) {
      integers.push_back(value != 0 ? 1 : 0);
    } else if (type.name == "uint64" && value >= 0x1p63) {
      integers.push_back(-1);  // Which wrapped() refuses.
    } else if (type.bits < 8 && (whole < type.lowest() || whole > type.highest())) {
      throw UndefinedResult(fmt::format("{} is beyond {}, where ONNX defines no result", value, type.name));
    } else {
      integers.push_back(std::clamp(whole, type.lowest(), type.highest()));
    }
  }
  return wrapped_tensor(type, shape, std::move(integers));
}

/// An int64 that float64 cannot hold becomes the odd one of its two neighbours, from which a narrower float
/// rounds as it would from the integer itself.
double rounded_to_odd(int64_t number) {
  constexpr int64_t low_bits = (1 << 11) - 1;
  const bool is_exact = std::abs(real(number)) < 0x1p53 || (number & low_bits) == 0;
  return real(is_exact ? number : (number & ~low_bits) | (low_bits + 1));
}

Tensor cast_of(const Tensor& tensor, const CastAttributes& cast, const OnnxType& to) {
  const Shape& shape = tensor.type.shape;
  const Format& from = *tensor.type.format;
  if (!to.is_float()) {
    return from.is_float() ? from_floats(to, shape, values_of(tensor))
                           : wrapped_tensor(to, shape, integers_of(tensor));
  }
  const CastMode mode{0, cast.rounding, cast.overflow};
  if (&from != &formats::int64 || cast.to == &formats::float64) return converted(tensor, *cast.to, mode);
  std::vector<double> values;
  for (const int64_t number : integers_of(tensor)) values.push_back(rounded_to_odd(number));
  return converted(tensor_of({&formats::float64, shape}, values), *cast.to, mode);
}

template <class Number>
std::vector<Number> applied(Number (*function)(Number, Number), std::vector<Number> first,
                            const std::vector<Number>& second) {
  if (function == nullptr) throw UndefinedResult("ONNX does not define it for the type of its inputs");
  std::transform(first.begin(), first.end(), second.begin(), first.begin(), function);
  return first;
}

/// Unlike the device, folding has arithmetic on integers.
TensorType type_when_folded(const Graph& graph, Operator op) {
  if (!op.is<ArithmeticAttributes>()) return infer_result(graph, op);
  const TensorType& first = graph.type_of(op.inputs[0]);
  const TensorType& second = graph.type_of(op.inputs[1]);
  if (first.format != second.format) throw UndefinedResult("its inputs must have one type");
  return {first.format, common_shape({first.shape, second.shape})};
}

}  // namespace

std::optional<TensorType> folded_type(const Graph& graph, const Operator& op) {
  const bool is_simple = op.is<CastAttributes, ArithmeticAttributes, SliceAttributes, TransposeAttributes,
                               ConcatAttributes, ReshapeAttributes>();
  const auto is_ready = [&](ValueId id) {
    return is_known(graph.values[id]) || !graph.values[id].absence.empty();
  };
  if (!is_simple || !std::all_of(op.inputs.begin(), op.inputs.end(), is_ready)) return std::nullopt;
  TensorType type = type_when_folded(graph, op);
  return type.elements() <= most_folded_elements ? std::optional(std::move(type)) : std::nullopt;
}

Tensor folded(const Graph& graph, const Operator& op, const OnnxType& type, const Shape& shape) {
  std::vector<const Tensor*> inputs;
  for (const ValueId id : op.inputs) inputs.push_back(&graph.values[id].data.value());
  const Tensor& first = *inputs.front();
  return dispatch(
      op.attributes, [&](const CastAttributes& cast) { return cast_of(first, cast, type); },
      [&](const ArithmeticAttributes& arithmetic) {
        return combined(first, *inputs[1], rule_of(arithmetic.function), type);
      },
      [&](const SliceAttributes& slice) { return sliced(first, slice, shape); },
      [&](const TransposeAttributes& transpose) { return transposed(first, transpose.order); },
      [&](const ConcatAttributes& concat) {
        return joined_along(concat.axis, inputs, {type.format, shape});
      },
      [&](const ReshapeAttributes&) {
        return Tensor{{type.format, shape}, first.bytes};
      },
      [](const OneOf<ConvAttributes, MatmulAttributes, HbcAttributes, ActivationAttributes,
                     BatchNormAttributes, PoolAttributes, ReductionAttributes, PadAttributes,
                     SoftmaxAttributes, RequantizeAttributes> auto&) -> Tensor {
        unreachable("the operator folds");
      });
}

Shape common_shape(const std::vector<Shape>& shapes) {
  Shape common;
  for (const Shape& shape : shapes) {
    const std::optional<Shape> wider = broadcast_shape(common, shape);
    if (!wider) {
      throw UndefinedResult(
          fmt::format("the shapes {} and {} do not broadcast", to_string(common), to_string(shape)));
    }
    common = *wider;
  }
  return common;
}

void check_folded_size(const Shape& shape) {
  if (shape.size() > highest_tensor_rank ||
      std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; }) ||
      std::accumulate(shape.begin(), shape.end(), 1.0, [](double count, int64_t size) {
        return count * std::max(real(size), 1.0);
      }) > most_folded_elements) {
    throw UndefinedResult(
        fmt::format("a constant of shape {} cannot be computed; the limit is 8 axes and 2^28 elements",
                    to_string(shape)));
  }
}

Tensor broadcast_to(const Tensor& tensor, const Shape& shape) {
  if (tensor.type.shape == shape) return tensor;
  check_folded_size(shape);
  return gathered(tensor, shape, offsets_of(shape, broadcast_strides(tensor.type.shape, shape)));
}

Tensor combined(const Tensor& first, const Tensor& second, const ScalarRule& rule, const OnnxType& result) {
  const Shape shape = common_shape({first.type.shape, second.type.shape});
  const Tensor a = broadcast_to(first, shape);
  const Tensor b = broadcast_to(second, shape);
  if (a.type.format->is_float() || b.type.format->is_float()) {
    return from_floats(result, shape, applied(rule.on_floats, values_of(a), values_of(b)));
  }
  return wrapped_tensor(result, shape, applied(rule.on_integers, integers_of(a), integers_of(b)));
}

Tensor wrapped_tensor(const OnnxType& type, const Shape& shape, std::vector<int64_t> integers) {
  for (int64_t& number : integers) number = wrapped(type, number);
  return tensor_of_integers({type.format, shape}, integers);
}

}  // namespace tilesim
