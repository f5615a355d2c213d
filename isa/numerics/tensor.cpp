#include "isa/numerics/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "isa/numerics/convert.hpp"
#include "isa/numerics/scaled/parts.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "support/simd_clones.hpp"

namespace tilesim {

namespace {

void convert_in_parallel(const Tensor& tensor, const Format& to, std::byte* destination,
                         const CastMode& mode) {
  constexpr int64_t task_elements = 1 << 16;
  const Format& from = *tensor.type.format;
  const int64_t elements = tensor.type.elements();
  parallel_for(ceil_div(elements, task_elements), [&](int64_t begin, int64_t end) {
    const int64_t first = begin * task_elements;
    convert(from, tensor.bytes.data() + first * from.bytes(), to, destination + first * to.bytes(),
            std::min(end * task_elements, elements) - first, mode.at(first));
  });
}

constexpr auto infinity_bits = std::bit_cast<int64_t>(std::numeric_limits<double>::infinity());

/// Magnitudes are ordered as their bits are, and a maximum of integers is vectorised.
TILESIM_SIMD_CLONES int64_t largest_bits_up_to(int64_t limit, std::span<const double> values) {
  int64_t largest = 0;
  for (const double value : values) {
    const int64_t bits = std::bit_cast<int64_t>(value) & INT64_MAX;
    largest = std::max(largest, bits & -static_cast<int64_t>(bits <= limit));
  }
  return largest;
}

template <class Test>
int64_t count_floats(const Tensor& tensor, const Test& test) {
  if (!tensor.type.format->is_float()) return 0;
  int64_t count = 0;
  for_each_decoded_run(tensor, [&](size_t, std::span<double> values) {
    count += std::count_if(values.begin(), values.end(), test);
  });
  return count;
}

}  // namespace

int64_t element_count(const Shape& shape) { return checked_product(shape); }

Shape concatenated(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Shape permuted(const Shape& shape, const std::vector<size_t>& order) {
  Shape result;
  for (const size_t axis : order) result.push_back(shape[axis]);
  return result;
}

std::vector<size_t> first_axes(size_t count) {
  std::vector<size_t> axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::vector<size_t> inverse_order(const std::vector<size_t>& order) {
  std::vector<size_t> inverse(order.size());
  for (size_t index = 0; index < order.size(); ++index) inverse[order[index]] = index;
  return inverse;
}

Shape broadcast_strides(const Shape& shape, const Shape& wider) {
  Shape strides = row_major_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) strides[axis] *= shape[axis] > 1 ? 1 : 0;
  return concatenated(Shape(wider.size() - shape.size()), strides);
}

std::vector<int64_t> offsets_of(const Shape& shape, const Shape& strides) {
  if (element_count(shape) == 0) return {};
  std::vector<int64_t> offsets{0};
  offsets.reserve(element_count(shape));
  for (size_t axis = shape.size(); axis-- > 0;) {
    const size_t inner = offsets.size();
    for (int64_t index = 1; index < shape[axis]; ++index) {
      for (size_t i = 0; i < inner; ++i) offsets.push_back(offsets[i] + index * strides[axis]);
    }
  }
  return offsets;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_string(const TensorType& type) {
  return fmt::format("{} {}", type.format->name, to_string(type.shape));
}

void check_shape_limits(const Shape& shape, const std::string& what, const Location& where) {
  if (shape.size() > highest_tensor_rank) {
    throw InputError(where,
                     fmt::format("{} has {} axes; the limit is {}", what, shape.size(), highest_tensor_rank));
  }
  double elements = 1;
  for (const int64_t size : shape) elements *= static_cast<double>(std::max<int64_t>(size, 1));
  if (elements > static_cast<double>(most_tensor_elements)) {
    throw InputError(where,
                     fmt::format("{} has shape {}; the limit is 2^40 elements", what, to_string(shape)));
  }
}

Tensor zero_tensor(const TensorType& type) { return {type, std::vector<std::byte>(type.bytes())}; }

Tensor tensor_of(const TensorType& type, std::span<const double> values) {
  ensure(std::ssize(values) == type.elements(), "a value for each element");
  Tensor tensor = zero_tensor(type);
  convert(formats::float64, std::as_bytes(values).data(), *type.format, tensor.bytes.data(), type.elements());
  return tensor;
}

Tensor converted(const Tensor& tensor, const Format& to, const CastMode& mode) {
  const Shape& shape = tensor.type.shape;
  if (to.is_scaled()) {
    return converted(tensor, to, mode, blocks_along(shape, shape.size() - 1, to.scaling.block));
  }
  Tensor result = zero_tensor({&to, shape});
  convert_in_parallel(tensor, to, result.bytes.data(), mode);
  return result;
}

std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values(tensor.type.elements());
  convert_in_parallel(tensor, formats::float64, reinterpret_cast<std::byte*>(values.data()), {});
  return values;
}

void for_each_decoded_run(const Tensor& tensor, const std::function<void(size_t, std::span<double>)>& visit) {
  const Format& format = *tensor.type.format;
  const size_t elements = tensor.type.elements();
  std::array<double, 1024> buffer;
  for (size_t first = 0; first < elements; first += buffer.size()) {
    const std::span values = std::span(buffer).first(std::min(buffer.size(), elements - first));
    convert(format, &tensor.bytes[first * format.bytes()], formats::float64,
            std::as_writable_bytes(values).data(), std::ssize(values));
    visit(first, values);
  }
}

std::vector<int64_t> integers_of(const Tensor& tensor) {
  std::vector<int64_t> integers(tensor.type.elements());
  convert_in_parallel(tensor, formats::int64, reinterpret_cast<std::byte*>(integers.data()), {});
  return integers;
}

Tensor tensor_of_integers(const TensorType& type, std::span<const int64_t> integers) {
  ensure(std::ssize(integers) == type.elements(), "a value for each element");
  Tensor tensor = zero_tensor(type);
  convert(formats::int64, std::as_bytes(integers).data(), *type.format, tensor.bytes.data(), type.elements(),
          {.overflow = Overflow::wrap});
  return tensor;
}

Tensor widened_to_plain_floats(const Tensor& tensor) {
  Tensor floats = converted(tensor, formats::float32);
  const bool overflows = tensor.type.format->is_scaled() && count_nonfinite(floats) > count_nonfinite(tensor);
  return overflows ? converted(tensor, formats::float64) : floats;
}

Tensor gathered(const Tensor& tensor, const Shape& shape, const std::vector<int64_t>& offsets) {
  const int64_t bytes = tensor.type.format->bytes();
  Tensor result = zero_tensor({tensor.type.format, shape});
  auto next = result.bytes.begin();
  for (const int64_t offset : offsets) next = std::copy_n(tensor.bytes.begin() + offset * bytes, bytes, next);
  return result;
}

Tensor transposed(const Tensor& tensor, const std::vector<size_t>& order) {
  const Shape shape = permuted(tensor.type.shape, order);
  return gathered(tensor, shape, offsets_of(shape, permuted(row_major_strides(tensor.type.shape), order)));
}

double largest_magnitude(std::span<const double> values) {
  return std::bit_cast<double>(largest_bits_up_to(infinity_bits - 1, values));
}

bool are_all_finite(std::span<const double> values) {
  return largest_bits_up_to(INT64_MAX, values) < infinity_bits;
}

int64_t count_nonfinite(const Tensor& tensor) {
  return count_floats(tensor, [](double value) { return !std::isfinite(value); });
}

int64_t count_nans(const Tensor& tensor) {
  return count_floats(tensor, [](double value) { return std::isnan(value); });
}

}  // namespace tilesim
