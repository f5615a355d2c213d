#include "isa/numerics/scaled/parts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "isa/numerics/convert.hpp"
#include "isa/numerics/scaled/definition.hpp"

namespace tilesim {
namespace {

/// Calls visit(first element, count, block) for each run of elements that are adjacent and in one block.
template <class Visit>
void for_each_run(const BlockLayout& blocks, const Visit& visit) {
  const BlockLayout rows = squeezed(blocks);
  const int64_t length = rows.shape.back();
  const int64_t run = rows.block.back();
  for_each_row(rows, [&](int64_t first, int64_t block) {
    // With a constant count, the compiler vectorises this loop across the blocks.
    if (run == 1) {
      for (int64_t i = 0; i < length; ++i) visit(first + i, 1, block + i);
      return;
    }
    for (int64_t begin = 0; begin < length; begin += run) {
      visit(first + begin, std::min(run, length - begin), block++);
    }
  });
}

/// Magnitudes compare as their bits do, and a NaN then counts as the largest.
template <class Real, class Bits>
Real largest_of(std::span<const Real> values, Real so_far = 0) {
  auto largest = std::bit_cast<Bits>(so_far);
  for (const Real value : values) largest = std::max(largest, std::bit_cast<Bits>(std::abs(value)));
  return std::bit_cast<Real>(largest);
}

template <class Real, class Bits>
std::vector<Real> largest_of_blocks(std::span<const Real> values, const BlockLayout& blocks) {
  std::vector<Real> largest(element_count(blocks.scales_shape()));
  for_each_run(blocks, [&](int64_t first, int64_t count, int64_t block) {
    largest[block] = largest_of<Real, Bits>(values.subspan(first, count), largest[block]);
  });
  return largest;
}

template <class Real>
Tensor scales_one_by_one(const Scaling& scaling, const std::vector<Real>& largest, const Shape& shape,
                         float tensor_scale) {
  Tensor scales = zero_tensor({scaling.scale, shape});
  for (size_t block = 0; block < largest.size(); ++block) {
    store_code(*scaling.scale, scale_code_for(scaling, largest[block], tensor_scale),
               &scales.bytes[block * scaling.scale->bytes()]);
  }
  return scales;
}

Tensor scales_for(const Scaling& scaling, std::vector<float> largest, const Shape& shape,
                  float tensor_scale) {
  if (scaling.scale == &formats::e8m0) return scales_one_by_one(scaling, largest, shape, tensor_scale);
  const auto limit = static_cast<float>(largest_value(*scaling.element));
  const float least = std::ldexp(1.0F, scaling.scale->lowest_normal_exponent());
  for (float& each : largest) {
    each = std::isfinite(each) ? std::max(each / limit / tensor_scale, least)
                               : std::numeric_limits<float>::quiet_NaN();
  }
  Tensor scales = zero_tensor({scaling.scale, shape});
  from_float32(largest.data(), *scaling.scale, scales.bytes.data(), std::ssize(largest),
               {.rounding = scaling.scale_rounding, .overflow = Overflow::clamp});
  return scales;
}

/// Float32 holds neither every value of a wider format, nor every one that a log2 scale has moved.
ScaledParts parts_one_by_one(const Tensor& tensor, const Scaling& scaling, const BlockLayout& blocks,
                             const CastMode& mode) {
  std::vector<double> values = values_of(tensor);
  for (double& value : values) value = std::ldexp(value, mode.log2_scale);
  const std::vector<double> largest = largest_of_blocks<double, int64_t>(values, blocks);
  ScaledParts parts{zero_tensor({scaling.element, tensor.type.shape}),
                    {},
                    tensor_scale_for(scaling, largest_of<double, int64_t>(largest))};
  parts.scales = scales_one_by_one(scaling, largest, blocks.scales_shape(), parts.tensor_scale);
  const std::vector<float> scales = decode_scales(*scaling.element, parts.scales, parts.tensor_scale);
  for_each_run(blocks, [&](int64_t first, int64_t count, int64_t block) {
    for (int64_t i = first; i < first + count; ++i) {
      parts.elements.bytes[i] = std::byte{encode_element(scaling, values[i], scales[block], mode.at(i))};
    }
  });
  return parts;
}

template <class Code>
void join_codes(const Scaling& scaling, const ScaledParts& parts, const BlockLayout& blocks,
                std::byte* codes) {
  for_each_run(blocks, [&](int64_t first, int64_t count, int64_t block) {
    const uint32_t scale = load_code(*scaling.scale, &parts.scales.bytes[block * scaling.scale->bytes()]);
    const uint64_t shared = joined_code(scaling, {0, scale, parts.tensor_scale});
    for (int64_t i = first; i < first + count; ++i) {
      const auto code = static_cast<Code>(shared | static_cast<uint8_t>(parts.elements.bytes[i]));
      std::memcpy(codes + i * sizeof code, &code, sizeof code);
    }
  });
}

}  // namespace

Tensor block_scales(const Scaling& scaling, std::span<const float> values, const BlockLayout& blocks,
                    float tensor_scale) {
  return scales_for(scaling, largest_of_blocks<float, int32_t>(values, blocks), blocks.scales_shape(),
                    tensor_scale);
}

std::vector<float> decode_scales(const Format& element, const Tensor& scales, float tensor_scale) {
  std::vector<float> values(scales.type.elements());
  decode_scales(element, *scales.type.format, scales.bytes.data(), values.data(), std::ssize(values));
  for (float& value : values) value *= tensor_scale;
  return values;
}

Tensor scaled_elements(const Scaling& scaling, std::span<const float> values, const BlockLayout& blocks,
                       const std::vector<float>& scales, const CastMode& mode) {
  const auto limit = static_cast<float>(largest_value(*scaling.element));
  // A power of two scales exactly, so a quotient that is too small for float32 must still round as non-zero.
  const float least = scaling.scale == &formats::e8m0 ? std::numeric_limits<float>::min() : 0;
  Tensor elements = zero_tensor({scaling.element, blocks.shape});
  std::vector<float> quotients(values.size());
  for_each_run(blocks,
               [&, from = values.data(), to = quotients.data()](int64_t first, int64_t count, int64_t block) {
                 const float scale = scales[block];
                 if (std::isnan(scale)) return;
                 for (int64_t i = first; i < first + count; ++i) {
                   const float magnitude = std::abs(from[i] / scale);
                   const float floor = from[i] != 0 ? least : 0;
                   const float raised = magnitude > floor ? magnitude : floor;
                   to[i] = std::copysign(raised < limit ? raised : limit, from[i]);
                 }
               });
  from_float32(quotients.data(), *scaling.element, elements.bytes.data(), std::ssize(quotients), mode);
  return elements;
}

ScaledParts scaled_parts(const Tensor& tensor, const Scaling& scaling, const BlockLayout& blocks,
                         const CastMode& mode) {
  const Format& from = *tensor.type.format;
  if (mode.log2_scale != 0 || from.is_scaled() || !can_be_multiplied(from)) {
    return parts_one_by_one(tensor, scaling, blocks, mode);
  }
  const Tensor widened = &from == &formats::float32 ? Tensor() : converted(tensor, formats::float32);
  const std::span<const float> values = floats_of(&from == &formats::float32 ? tensor : widened);
  std::vector<float> largest = largest_of_blocks<float, int32_t>(values, blocks);
  ScaledParts parts{.tensor_scale = tensor_scale_for(scaling, largest_of<float, int32_t>(largest))};
  parts.scales = scales_for(scaling, std::move(largest), blocks.scales_shape(), parts.tensor_scale);
  parts.elements = scaled_elements(scaling, values, blocks,
                                   decode_scales(*scaling.element, parts.scales, parts.tensor_scale), mode);
  parts.elements.type.shape = tensor.type.shape;
  return parts;
}

Tensor scaled_back(const ScaledParts& parts, const BlockLayout& blocks) {
  const Format& element = *parts.elements.type.format;
  const std::vector<float> scales = decode_scales(element, parts.scales, parts.tensor_scale);
  Tensor result = zero_tensor({&formats::float32, parts.elements.type.shape});
  auto* const values = reinterpret_cast<float*>(result.bytes.data());
  to_float32(element, parts.elements.bytes.data(), values, result.type.elements());
  for_each_run(blocks, [&](int64_t first, int64_t count, int64_t block) {
    const float scale = scales[block];
    for (int64_t i = first; i < first + count; ++i) values[i] *= scale;
  });
  return result;
}

Tensor joined(const Format& format, const ScaledParts& parts, const BlockLayout& blocks) {
  Tensor tensor = zero_tensor({&format, parts.elements.type.shape});
  const std::array joins{join_codes<uint16_t>, join_codes<uint32_t>, join_codes<uint64_t>};
  joins.at(format.bytes() / 4)(format.scaling, parts, blocks, tensor.bytes.data());
  return tensor;
}

ScaledParts split(const Tensor& tensor, const BlockLayout& blocks) {
  const Format& format = *tensor.type.format;
  const Scaling& scaling = format.scaling;
  ScaledParts parts{zero_tensor({scaling.element, tensor.type.shape}),
                    zero_tensor({scaling.scale, blocks.scales_shape()})};
  const int64_t bytes = format.bytes();
  for_each_run(blocks, [&](int64_t first, int64_t count, int64_t block) {
    const ScaledCode code = split_code(scaling, load_code(format, &tensor.bytes[first * bytes]));
    store_code(*scaling.scale, code.scale, &parts.scales.bytes[block * scaling.scale->bytes()]);
    parts.tensor_scale = code.tensor_scale;
    for (int64_t i = first; i < first + count; ++i) parts.elements.bytes[i] = tensor.bytes[i * bytes];
  });
  return parts;
}

Tensor converted(const Tensor& tensor, const Format& to, const CastMode& mode, const BlockLayout& blocks) {
  if (!to.is_scaled()) return converted(tensor, to, mode);
  return joined(to, scaled_parts(tensor, to.scaling, blocks, mode), blocks);
}

}  // namespace tilesim
