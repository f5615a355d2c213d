#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <numeric>
#include "workloads/graph/shapes.hpp"
#include "workloads/import/onnx/folding.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

using Arguments = std::span<const double>;
/// Booleans are kept as int8.
constexpr const Format* truth = &formats::int8;

Tensor integers_of(const Shape& numbers, const Shape& shape) {
  return tensor_of({&formats::int64, shape}, std::vector<double>(numbers.begin(), numbers.end()));
}

void check_size(const NodeReader& reader, const Shape& shape) {
  check_shape_limits(shape, fmt::format("the result of '{}'", reader.node().name), reader.node().location);
  if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; }) ||
      element_count(shape) > most_folded_elements) {
    reader.fail(fmt::format("a constant of shape {} cannot be computed; the limit is 2^28 elements",
                            to_string(shape)));
  }
}

void combine(NodeReader& reader, size_t arity, const Format* format,
             const std::function<double(Arguments)>& function) {
  std::vector<const Tensor*> tensors;
  for (size_t index = 0; index < arity; ++index) tensors.push_back(&reader.values(index));
  std::optional<Tensor> result = combined(tensors, format, function);
  if (!result) reader.fail("its inputs do not broadcast, or the result is too large");
  reader.finish(std::move(*result));
}

void broadcast(NodeReader& reader, const Tensor& tensor, const std::optional<Shape>& shape) {
  if (!shape) reader.fail("the shapes do not broadcast");
  check_size(reader, *shape);
  reader.finish(gathered(tensor, *shape, offsets_of(*shape, broadcast_strides(tensor.type.shape, *shape))));
}

void read_constant(NodeReader& reader) {
  for (const auto& [key, value] : reader.node().attributes) {
    if (value.tensor) return reader.finish(*value.tensor);
    if (!key.starts_with("value_int") && !key.starts_with("value_float")) continue;
    if (!key.ends_with('s')) reader.number(key, 0);
    const Shape shape = key.ends_with('s') ? Shape{std::ssize(value.numbers)} : Shape();
    return reader.finish(tensor_of(
        {key.starts_with("value_int") ? &formats::int64 : &formats::float32, shape}, value.numbers));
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
  reader.finish(integers_of(part, {std::ssize(part)}));
}

void read_constant_of_shape(NodeReader& reader) {
  const NodeAttribute* given = reader.attribute("value");
  Tensor value = given != nullptr && given->tensor ? *given->tensor : zero_tensor({&formats::float32});
  if (value.type.elements() != 1) reader.fail("its value must be one number");
  value.type.shape = {};
  broadcast(reader, value, reader.required_integers("the shape", 0));
}

void read_range(NodeReader& reader) {
  std::array<double, 3> given{};
  for (size_t index = 0; index < given.size(); ++index) {
    if (reader.type_of(index).elements() != 1) reader.fail("its inputs must be one number each");
    given.at(index) = values_of(reader.values(index)).front();
  }
  const auto [start, limit, step] = given;
  const double count = std::max(std::ceil((limit - start) / step), 0.0);
  if (!(count <= most_folded_elements)) reader.fail("the range is too long");
  std::vector<double> values(static_cast<size_t>(count));
  for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<double>(i) * step;
  reader.finish(tensor_of({reader.type_of(0).format, {std::ssize(values)}}, values));
}

void read_gather(NodeReader& reader) {
  const Shape from = reader.shape_of(0);
  const size_t axis = reader.axis(reader.integer("axis", 0), from.size());
  const Shape outer(from.begin(), from.begin() + axis);
  const Shape inner(from.begin() + axis + 1, from.end());
  const Shape shape = concatenated(concatenated(outer, reader.shape_of(1)), inner);
  check_size(reader, shape);
  const Shape indices = reader.required_integers("the indices", 1);
  const int64_t run = element_count(inner);
  std::vector<int64_t> offsets(element_count(shape));
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    const int64_t index = indices[i / run % std::ssize(indices)];
    if (index < -from[axis] || index >= from[axis]) {
      reader.fail(fmt::format("the index {} is outside an axis of {}", index, from[axis]));
    }
    offsets[i] =
        (i / run / std::ssize(indices) * from[axis] + (index + from[axis]) % from[axis]) * run + i % run;
  }
  reader.finish(gathered(reader.values(0), shape, offsets));
}

void read_product(NodeReader& reader) {
  if (reader.shape_of(0).size() != 1) reader.fail("only the product of a list is supported");
  const std::vector<double> factors = values_of(reader.values(0));
  const std::array product{std::accumulate(factors.begin(), factors.end(), 1.0, std::multiplies())};
  reader.finish(tensor_of({reader.type_of(0).format, reader.integer("keepdims", 1) != 0 ? Shape{1} : Shape()},
                          product));
}

void read_remainder(NodeReader& reader) {
  const bool has_sign_of_dividend = reader.integer("fmod", 0) != 0;
  combine(reader, 2, nullptr, [&](Arguments x) {
    return has_sign_of_dividend ? std::fmod(x[0], x[1]) : x[0] - std::floor(x[0] / x[1]) * x[1];
  });
}

template <class Relation>
void read_relation(NodeReader& reader) {
  combine(reader, 2, truth, [](Arguments x) { return Relation()(x[0], x[1]) ? 1 : 0; });
}

template <double (*function)(double)>
void read_unary(NodeReader& reader) {
  combine(reader, 1, nullptr, [](Arguments x) { return function(x[0]); });
}

double negated(double x) { return -x; }
double magnitude(double x) { return std::abs(x); }
double rounded_down(double x) { return std::floor(x); }
double rounded_up(double x) { return std::ceil(x); }
double root(double x) { return std::sqrt(x); }
double reciprocal(double x) { return 1 / x; }
double is_zero(double x) { return x == 0 ? 1 : 0; }

}  // namespace

const NodeReaders& constant_readers() {
  static const NodeReaders readers{
      {"Constant", read_constant},
      {"Shape", read_shape},
      {"Size", [](NodeReader& reader) { reader.finish(integers_of({reader.type_of(0).elements()}, {})); }},
      {"ConstantOfShape", read_constant_of_shape},
      {"Expand",
       [](NodeReader& reader) {
         broadcast(reader, reader.values(0),
                   broadcast_shape(reader.shape_of(0), reader.required_integers("the shape", 1)));
       }},
      {"Range", read_range},
      {"Gather", read_gather},
      {"ReduceProd", read_product},
      {"Mod", read_remainder},
      {"Where",
       [](NodeReader& reader) {
         combine(reader, 3, nullptr, [](Arguments x) { return x[0] != 0 ? x[1] : x[2]; });
       }},
      {"Pow",
       [](NodeReader& reader) {
         combine(reader, 2, reader.type_of(0).format, [](Arguments x) { return std::pow(x[0], x[1]); });
       }},
      {"Equal", read_relation<std::equal_to<>>},
      {"Less", read_relation<std::less<>>},
      {"LessOrEqual", read_relation<std::less_equal<>>},
      {"Greater", read_relation<std::greater<>>},
      {"GreaterOrEqual", read_relation<std::greater_equal<>>},
      {"And", read_relation<std::logical_and<bool>>},
      {"Or", read_relation<std::logical_or<bool>>},
      {"Not", read_unary<is_zero>},
      {"Neg", read_unary<negated>},
      {"Abs", read_unary<magnitude>},
      {"Floor", read_unary<rounded_down>},
      {"Ceil", read_unary<rounded_up>},
      {"Sqrt", read_unary<root>},
      {"Reciprocal", read_unary<reciprocal>}};
  return readers;
}

}  // namespace tilesim
