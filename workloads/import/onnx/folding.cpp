#include "workloads/import/onnx/folding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/arithmetic.hpp"
#include "workloads/import/onnx/node.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/reference/kinds.hpp"

namespace tilesim {
namespace {

/// ONNX does not define the cast of a float beyond an integer type's range. Here it saturates, as on the
/// device. Sub-byte types refuse it, because ONNX Runtime wraps and ONNX's own tests may expect zero.
Tensor from_floats(const OnnxType& type, const Shape& shape, const std::vector<double>& values) {
  if (type.is_float()) return tensor_of({type.format, shape}, values);
  std::vector<int64_t> integers;
  for (const double value : values) {
    const auto whole =
        static_cast<int64_t>(encode(formats::int64, value, {.rounding = Rounding::toward_zero}));
    if (type.kind == OnnxType::Kind::boolean) {
      integers.push_back(value != 0 ? 1 : 0);
    } else if (type.name == "uint64" && value >= 0x1p63) {
      integers.push_back(-1);  // wrapped() refuses this value.
    } else if (type.bits < 8 && (whole < type.lowest() || whole > type.highest())) {
      throw UndefinedResult(fmt::format("{} is beyond {}, where ONNX defines no result", value, type.name));
    } else {
      integers.push_back(std::clamp(whole, type.lowest(), type.highest()));
    }
  }
  return wrapped_tensor(type, shape, std::move(integers));
}

/// Rounds an int64 that float64 cannot hold to its odd neighbour. Rounding that to a narrower float then
/// gives the same result as rounding the integer directly.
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
std::vector<Number> evaluated(const Meaning& op, const std::vector<const Tensor*>& inputs,
                              const std::vector<Shape>& shapes,
                              std::vector<Number> (*decoded)(const Tensor&)) {
  std::vector<std::vector<Number>> numbers;
  numbers.reserve(inputs.size());
  for (const Tensor* input : inputs) numbers.push_back(decoded(*input));
  return evaluate_elementwise<Number>(op, {numbers.begin(), numbers.end()}, shapes, common_shape(shapes));
}

Tensor reindexed(const Graph& graph, const Operator& op, const std::vector<const Tensor*>& inputs,
                 const Shape& shape) {
  Tensor all{{inputs.front()->type.format, shape}};
  for (const Tensor* input : inputs) {
    all.bytes.insert(all.bytes.end(), input->bytes.begin(), input->bytes.end());
  }
  return op.is<ReshapeAttributes>() ? all : gathered(all, shape, reindexed_offsets(graph, op, shape));
}

/// Unlike the device, constant folding supports arithmetic on integers.
TensorType type_when_folded(const Graph& graph, Operator op) {
  if (!op.is<ElementwiseAttributes>()) return infer_results(graph, op).front();
  const TensorType& first = graph.type_of(op.operands.front());
  const TensorType& last = graph.type_of(op.operands.back());
  if (first.format != last.format) throw UndefinedResult("its inputs must have one type");
  return {first.format, common_shape({first.shape, last.shape})};
}

}  // namespace

std::optional<TensorType> folded_type(const Graph& graph, const Operator& op) {
  // Only operators that models compute shapes with are folded. The rest must round as the device does.
  const bool is_simple =
      op.definition->on_integers || (op.is<CastAttributes, ReindexAttributes>() && !op.is<PadAttributes>());
  const auto is_ready = [&](ValueId id) {
    return is_known(graph.values[id]) || !graph.values[id].absence.empty();
  };
  if (!is_simple || !std::all_of(op.operands.begin(), op.operands.end(), is_ready)) return std::nullopt;
  TensorType type = type_when_folded(graph, op);
  return type.elements() <= most_folded_elements ? std::optional(std::move(type)) : std::nullopt;
}

Tensor folded(const Graph& graph, const Operator& op, const OnnxType& type, const Shape& shape) {
  std::vector<const Tensor*> inputs;
  for (const ValueId id : op.operands) inputs.push_back(&graph.values[id].data.value());
  if (const auto* cast = op.find<CastAttributes>()) return cast_of(*inputs.front(), *cast, type);
  return op.is<ReindexAttributes>() ? reindexed(graph, op, inputs, shape)
                                    : folded_elementwise(op, inputs, type);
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

Tensor folded_elementwise(const Meaning& op, const std::vector<const Tensor*>& inputs,
                          const OnnxType& result) {
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const Tensor* input : inputs) shapes.push_back(input->type.shape);
  const Shape shape = common_shape(shapes);
  check_folded_size(shape);
  if (std::any_of(inputs.begin(), inputs.end(),
                  [](const Tensor* input) { return input->type.format->is_float(); })) {
    return from_floats(result, shape, evaluated(op, inputs, shapes, values_of));
  }
  return wrapped_tensor(result, shape, evaluated(op, inputs, shapes, integers_of));
}

int64_t wrapped(const OnnxType& type, int64_t number) {
  if (type.kind == OnnxType::Kind::boolean) return number != 0 ? 1 : 0;
  const int unused_bits = 64 - type.bits;
  const uint64_t at_top = static_cast<uint64_t>(number) << unused_bits;
  if (type.kind == OnnxType::Kind::signed_integer) return static_cast<int64_t>(at_top) >> unused_bits;
  if (unused_bits == 0 && number < 0) throw UndefinedResult("a uint64 of 2^63 or more is not supported");
  return static_cast<int64_t>(at_top >> unused_bits);
}

Tensor wrapped_tensor(const OnnxType& type, const Shape& shape, std::vector<int64_t> integers) {
  for (int64_t& number : integers) number = wrapped(type, number);
  return tensor_of_integers({type.format, shape}, integers);
}

}  // namespace tilesim
