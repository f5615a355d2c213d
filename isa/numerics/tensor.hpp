#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

using Shape = std::vector<int64_t>;

inline constexpr size_t highest_tensor_rank = 8;
inline constexpr int64_t most_tensor_elements = int64_t{1} << 40;

int64_t element_count(const Shape& shape);

Shape concatenated(Shape first, const Shape& second);

/// The strides count elements, not bytes.
Shape row_major_strides(const Shape& shape);

Shape permuted(const Shape& shape, const std::vector<size_t>& order);
/// Returns 0, 1, ..., count - 1.
std::vector<size_t> first_axes(size_t count);
/// Returns the permutation that undoes `order`.
std::vector<size_t> inverse_order(const std::vector<size_t>& order);
/// Returns the strides that read a row-major array of `shape` as one of `wider`. Broadcast axes get zero.
Shape broadcast_strides(const Shape& shape, const Shape& wider);
/// Returns the offset of each element of an array with these strides, in row-major order.
std::vector<int64_t> offsets_of(const Shape& shape, const Shape& strides);
/// Returns a text such as "[2, 3]".
std::string to_string(const Shape& shape);

/// Refuses a rank or size beyond the limits above. `what` begins the message.
void check_shape_limits(const Shape& shape, const std::string& what, const Location& where);

struct TensorType {
  const Format* format = nullptr;
  Shape shape;

  int64_t elements() const { return element_count(shape); }
  int64_t bytes() const { return elements() * format->bytes(); }
  bool operator==(const TensorType&) const = default;
};

/// Returns a text such as "float16 [2, 3]".
std::string to_string(const TensorType& type);

/// A tensor stores its codes in row-major order.
struct Tensor {
  TensorType type;
  std::vector<std::byte> bytes;
};

Tensor zero_tensor(const TensorType& type);
Tensor tensor_of(const TensorType& type, std::span<const double> values);
/// A scaled format's blocks lie along the last axis.
Tensor converted(const Tensor& tensor, const Format& to, const CastMode& mode = {});
std::vector<double> values_of(const Tensor& tensor);
/// Calls visit(first, values) on consecutive runs of the elements. A run stays in the host's cache, which all
/// of a large tensor in float64 would not.
void for_each_decoded_run(const Tensor& tensor, const std::function<void(size_t, std::span<double>)>& visit);
/// The tensor must be float32.
inline std::span<const float> floats_of(const Tensor& tensor) {
  return {reinterpret_cast<const float*>(tensor.bytes.data()), tensor.bytes.size() / sizeof(float)};
}
/// The tensor must hold integers. The result is exact for any int64.
std::vector<int64_t> integers_of(const Tensor& tensor);
/// Keeps as many low bits of each integer as the format has room for.
Tensor tensor_of_integers(const TensorType& type, std::span<const int64_t> integers);
/// Converts to float32, or to float64 if a scaled value is too large for float32.
Tensor widened_to_plain_floats(const Tensor& tensor);
/// Returns a tensor of the elements at these row-major offsets.
Tensor gathered(const Tensor& tensor, const Shape& shape, const std::vector<int64_t>& offsets);
/// Axis i of the result is axis order[i] of the tensor.
Tensor transposed(const Tensor& tensor, const std::vector<size_t>& order);
int64_t count_nonfinite(const Tensor& tensor);
int64_t count_nans(const Tensor& tensor);
/// Ignores values that are not finite.
double largest_magnitude(std::span<const double> values);
bool are_all_finite(std::span<const double> values);

}  // namespace tilesim
