#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/import/onnx/folding.hpp"
#include "workloads/import/onnx/node.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

/// Returns the type of the inputs from `first` to `last`, which ONNX requires to be the same.
OnnxType shared_type(const NodeReader& reader, size_t first, size_t last) {
  for (size_t index = first + 1; index <= last; ++index) {
    if (reader.type_of(index).format != reader.type_of(first).format) {
      reader.fail("its inputs must have one type");
    }
  }
  return reader.element_type_of(first);
}

void finish_int64s(NodeReader& reader, const Shape& shape, const std::vector<int64_t>& numbers) {
  reader.finish(onnx_type_of(formats::int64), tensor_of_integers({&formats::int64, shape}, numbers));
}

const StoredTensor& supported(const NodeReader& reader, const StoredTensor& tensor) {
  if (tensor.type.format == nullptr) {
    reader.fail(fmt::format("its value is {}, which is not supported", tensor.type.name));
  }
  return tensor;
}

void read_constant(NodeReader& reader) {
  for (const auto& [key, value] : reader.node().attributes) {
    if (value.tensor) return reader.finish(supported(reader, *value.tensor));
    if (!key.starts_with("value_int") && !key.starts_with("value_float")) continue;
    if (!key.ends_with('s')) reader.number(key, 0);
    const Shape shape = key.ends_with('s') ? Shape{std::ssize(value.numbers)} : Shape();
    if (key.starts_with("value_float")) {
      return reader.finish(onnx_type_of(formats::float32),
                           tensor_of({&formats::float32, shape}, value.numbers));
    }
    if (value.integers.size() == value.numbers.size()) return finish_int64s(reader, shape, value.integers);
  }
  reader.fail("only dense tensors and numbers are supported");
}

void read_shape(NodeReader& reader) {
  const Shape shape = reader.shape_of(0);
  const int64_t rank = std::ssize(shape);
  const auto end = [&](std::string_view key, int64_t otherwise) {
    const int64_t given = reader.integer(key, otherwise);
    return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const Shape part(shape.begin() + end("start", 0),
                   shape.begin() + std::max(end("start", 0), end("end", rank)));
  finish_int64s(reader, {std::ssize(part)}, part);
}

void read_constant_of_shape(NodeReader& reader) {
  const NodeAttribute* given = reader.attribute("value");
  const StoredTensor value =
      given != nullptr && given->tensor
          ? supported(reader, *given->tensor)
          : StoredTensor{onnx_type_of(formats::float32), {}, zero_tensor({&formats::float32})};
  if (!value.values || element_count(value.shape) != 1) reader.fail("its value must be one number");
  const Tensor number{{value.type.format}, value.values.read().bytes};
  reader.finish(value.type, broadcast_to(number, reader.required_integers("the shape", 0)));
}

/// The distances are unsigned, because they may be too large for int64.
std::vector<int64_t> integer_range(int64_t start, int64_t limit, int64_t step) {
  const bool rises = step > 0;
  if (rises ? limit <= start : limit >= start) return {};
  const uint64_t distance =
      rises ? static_cast<uint64_t>(limit) - start : static_cast<uint64_t>(start) - limit;
  const uint64_t count = (distance - 1) / (rises ? step : 0 - static_cast<uint64_t>(step)) + 1;
  if (count > most_folded_elements) throw UndefinedResult("the range is too long");
  std::vector<int64_t> numbers{start};
  while (numbers.size() < count) numbers.push_back(numbers.back() + step);
  return numbers;
}

std::vector<double> float_range(double start, double limit, double step) {
  const double count = std::max(std::ceil((limit - start) / step), 0.0);
  if (!(count <= most_folded_elements)) throw UndefinedResult("the range is too long");
  std::vector<double> values(static_cast<size_t>(count));
  for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<double>(i) * step;
  return values;
}

void read_range(NodeReader& reader) {
  const OnnxType type = shared_type(reader, 0, 2);
  for (const size_t index : {0, 1, 2}) {
    if (reader.type_of(index).elements() != 1) reader.fail("its inputs must be one number each");
  }
  if (values_of(reader.values(2)).front() == 0) reader.fail("its step is zero");
  if (type.is_float()) {
    const std::vector<double> values = float_range(reader.scalar(0), reader.scalar(1), reader.scalar(2));
    return reader.finish(type, tensor_of({type.format, {std::ssize(values)}}, values));
  }
  const auto integer = [&](size_t index) { return integers_of(reader.values(index)).front(); };
  const std::vector<int64_t> numbers = integer_range(integer(0), integer(1), integer(2));
  reader.finish(type, wrapped_tensor(type, {std::ssize(numbers)}, numbers));
}

/// Multiplies each factors[i] into the product whose index is groups[i].
template <class Number>
std::vector<Number> products_of(const std::vector<Number>& factors, const std::vector<int64_t>& groups,
                                int64_t count, Number (*multiply)(Number, Number)) {
  std::vector<Number> products(count, 1);
  for (size_t i = 0; i < factors.size(); ++i) products[groups[i]] = multiply(products[groups[i]], factors[i]);
  return products;
}

void read_product(NodeReader& reader) {
  const std::optional<std::vector<size_t>> axes = reader.reduced_axes();
  if (!axes) return reader.finish(reader.input(0));
  if (!reader.graph().is_constant(reader.input(0)) || !reader.is_in_a_model()) {
    return reader.finish(reduction_over("reduce_prod", *axes, reader.integer("keepdims", 1) == 0),
                         {reader.input(0)});
  }
  const Tensor& x = reader.values(0);
  const Shape kept = collapsed(x.type.shape, *axes);
  check_folded_size(kept);
  const Shape shape = reader.integer("keepdims", 1) == 0 ? without_axes(kept, *axes) : kept;
  const std::vector<int64_t> groups = offsets_of(x.type.shape, broadcast_strides(kept, x.type.shape));
  const OnnxType type = reader.element_type_of(0);

  const int64_t count = element_count(shape);
  reader.finish(
      type, type.is_float()
                ? tensor_of({type.format, shape},
                            products_of(
                                values_of(x), groups, count, +[](double a, double b) { return a * b; }))
                : wrapped_tensor(type, shape, products_of(integers_of(x), groups, count, exact::product)));
}

}  // namespace

NodeReaders constant_readers() {
  return {{"Constant", read_constant},
          {"Shape", read_shape},
          {"Size", [](NodeReader& reader) { finish_int64s(reader, {}, {reader.type_of(0).elements()}); }},
          {"ConstantOfShape", read_constant_of_shape},
          {"Range", read_range},
          {"ReduceProd", read_product}};
}

}  // namespace tilesim
