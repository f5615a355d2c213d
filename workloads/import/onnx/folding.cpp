#include "workloads/import/onnx/folding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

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
  if (op.is<ReshapeAttributes>()) return all;
  std::vector<int64_t> offsets = reindexed_offsets(graph, op, shape);
  if (const auto* pad = op.find<PadAttributes>()) {
    std::replace(offsets.begin(), offsets.end(), int64_t{-1}, inputs.front()->type.elements());
    const Tensor value = tensor_of({all.type.format, {}}, std::array{pad->value});
    all.bytes.insert(all.bytes.end(), value.bytes.begin(), value.bytes.end());
  }
  return gathered(all, shape, offsets);
}

/// Computes in integers if all inputs are integers, and otherwise in float64.
Tensor folded_elementwise(const Operator& op, const std::vector<const Tensor*>& inputs,
                          const OnnxType& result, const Shape& shape) {
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const Tensor* input : inputs) shapes.push_back(input->type.shape);
  if (std::any_of(inputs.begin(), inputs.end(),
                  [](const Tensor* input) { return input->type.format->is_float(); })) {
    return from_floats(result, shape, evaluated(op, inputs, shapes, values_of));
  }
  return wrapped_tensor(result, shape, evaluated(op, inputs, shapes, integers_of));
}

/// The others multiply matrices, clamp or quantize.
bool is_computable(const Operator& op) {
  const bool is_per_channel = op.is<ElementwiseAttributes>() && op.as<ElementwiseAttributes>().per_channel;
  return op.is<ElementwiseAttributes, ReindexAttributes, GatherAttributes, CastAttributes,
               ReductionAttributes>() &&
         !is_per_channel && op.epilogue == Epilogue();
}

/// Returns the results that the value needs, in their order, or else a value that cannot be computed.
std::variant<std::set<ValueId>, ValueId> results_needed(const Graph& graph, ValueId wanted,
                                                        const std::map<ValueId, Tensor>& computed) {
  std::set<ValueId> results;
  for (std::vector next{wanted}; !next.empty();) {
    const ValueId id = next.back();
    next.pop_back();
    if (graph.values[id].data || computed.contains(id) || !results.insert(id).second) continue;
    const Operator* op = graph.producer_of(id);
    if (op == nullptr || !is_computable(*op) || graph.type_of(id).elements() > most_folded_elements) {
      return id;
    }
    next.insert(next.end(), op->operands.begin(), op->operands.end());
  }
  return results;
}

}  // namespace

bool can_fold(const Graph& graph, const Operator& op, const TensorType& result, bool must) {
  const auto is_ready = [&](ValueId id) {
    return has_constant_data(graph.values[id]) || !graph.values[id].absence.empty();
  };
  const bool is_exact = op.is<ReductionAttributes>() && !result.format->is_float();
  return (must || is_exact || op.definition->folds) && result.elements() <= most_folded_elements &&
         std::all_of(op.operands.begin(), op.operands.end(), is_ready);
}

Tensor folded(const Graph& graph, const Operator& op, const std::vector<const Tensor*>& inputs,
              const OnnxType& type, const Shape& shape) {
  return dispatch(
      op.attributes, [&](const CastAttributes& cast) { return cast_of(*inputs.front(), cast, type); },
      [&](const ReindexAttributes&) { return reindexed(graph, op, inputs, shape); },
      [&](const ElementwiseAttributes&) { return folded_elementwise(op, inputs, type, shape); },
      [&](const GatherAttributes&) {
        const std::vector<int64_t> offsets = gathered_offsets(graph, op, values_of(*inputs[1]));
        if (std::count(offsets.begin(), offsets.end(), -1) > 0) {
          throw UndefinedResult("an index is outside its axis");
        }
        return gathered(*inputs[0], shape, offsets);
      },
      [&](const ReductionAttributes&) {
        Arrays values;
        for (const Tensor* input : inputs) values.push_back(values_of(*input));
        return from_floats(type, shape, evaluate_reduction(graph, op, {values.begin(), values.end()}, shape));
      },
      [](const OneOf<ContractionAttributes, PoolAttributes, UpdateAttributes, FusedAttributes> auto&)
          -> Tensor { unreachable("the operator folds"); });
}

const Tensor* computed_early(Graph& graph, ValueId id, ModelState& model) {
  const auto needed = results_needed(graph, id, model.computed);
  if (std::holds_alternative<ValueId>(needed)) return nullptr;
  const auto data_of = [&](ValueId own) {
    return graph.values[own].data ? &graph.values[own].data.hold() : &model.computed.at(own);
  };
  for (const ValueId result : std::get<std::set<ValueId>>(needed)) {
    const Operator& op = *graph.producer_of(result);
    std::vector<const Tensor*> inputs(op.operands.size());
    std::transform(op.operands.begin(), op.operands.end(), inputs.begin(), data_of);
    const auto& [format, shape] = graph.type_of(result);
    model.computed[result] =
        folded(graph, op, inputs,
               model.widened.contains(result) ? model.widened[result] : onnx_type_of(*format), shape);
  }
  return data_of(id);
}

ValueId unknown_origin(const Graph& graph, ValueId id) {
  const auto needed = results_needed(graph, id, {});
  return std::holds_alternative<ValueId>(needed) ? std::get<ValueId>(needed) : id;
}

bool has_huge_integers(const Value& value) {
  if (!value.data || value.type.format != &formats::int64) return false;
  const std::vector<int64_t> numbers = integers_of(value.data.read());
  return std::any_of(numbers.begin(), numbers.end(), [](int64_t number) {
    return number != std::numeric_limits<int64_t>::max() && number != std::numeric_limits<int64_t>::min() &&
           std::abs(number) > int64_t{1} << 53;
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
