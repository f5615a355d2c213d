#pragma once

#include <cstddef>
#include <cstdint>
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

/// In elements.
Shape row_major_strides(const Shape& shape);

Shape permuted(const Shape& shape, const std::vector<size_t>& order);
/// 0, 1, ..., count - 1
std::vector<size_t> first_axes(size_t count);
/// The order that undoes this one.
std::vector<size_t> inverse_order(const std::vector<size_t>& order);
/// Those by which a row-major array of the first shape is read as one of the second: zero along what is
/// broadcast.
Shape broadcast_strides(const Shape& shape, const Shape& wider);
/// The offset of each element of an array with these strides, in row-major order.
std::vector<int64_t> offsets_of(const Shape& shape, const Shape& strides);
/// A scalar is one block, whatever the axis.
BlockLayout blocks_along(const Shape& shape, size_t axis);
/// "[2, 3]"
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

/// "float16 [2, 3]"
std::string to_string(const TensorType& type);

/// Codes in row-major order.
struct Tensor {
  TensorType type;
  std::vector<std::byte> bytes;
};

Tensor zero_tensor(const TensorType& type);
Tensor tensor_of(const TensorType& type, std::span<const double> values);
Tensor converted(const Tensor& tensor, const Format& to, const CastMode& mode = {});
std::vector<double> values_of(const Tensor& tensor);
/// Of a tensor of integers. Exact, for any int64.
std::vector<int64_t> integers_of(const Tensor& tensor);
/// Keeps the low bits of each that the format has room for.
Tensor tensor_of_integers(const TensorType& type, std::span<const int64_t> integers);
/// As float32, or as float64 if one of the values is too large for that.
Tensor widened_to_plain_floats(const Tensor& tensor);
/// The elements at these row-major offsets.
Tensor gathered(const Tensor& tensor, const Shape& shape, const std::vector<int64_t>& offsets);
/// Axis i of the result is axis order[i] of the tensor.
Tensor transposed(const Tensor& tensor, const std::vector<size_t>& order);
int64_t count_nonfinite(const Tensor& tensor);
int64_t count_nans(const Tensor& tensor);
/// Of the finite values.
double largest_magnitude(std::span<const double> values);

}  // namespace tilesim
