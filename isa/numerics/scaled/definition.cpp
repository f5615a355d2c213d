#include "isa/numerics/scaled/definition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

constexpr int e8m0_bias = 127;
constexpr int e8m0_nan = 255;

float nearest_float32(double value) {
  if (!(std::abs(value) > std::numeric_limits<float>::max())) return static_cast<float>(value);
  return static_cast<float>(decode(formats::float32, encode(formats::float32, value)));
}

/// Under an exponent, an integer element has one bit before its point, as in OCP's MXINT8.
int point_of(const Format& element) { return element.is_float() ? 0 : element.bits - 2; }

/// OCP's rule compares the exponents alone, so the largest values of a block may be clipped.
int scale_exponent(const Scaling& scaling, double largest) {
  const double limit = largest_value(*scaling.element);
  if (scaling.scale_rounding == Rounding::down) return std::ilogb(largest) - std::ilogb(limit);
  // No quotient of different values rounds to a power of two, or to one and a half of one.
  const double quotient = std::max(largest / limit, std::numeric_limits<double>::min());
  if (scaling.scale_rounding == Rounding::up) return ceil_log2(quotient);
  const int below = std::ilogb(quotient);
  return std::ldexp(quotient, -below) < 1.5 ? below : below + 1;
}

}  // namespace

float tensor_scale_for(const Scaling& scaling, double largest) {
  if (!scaling.has_tensor_scale) return 1;
  const float magnitude = nearest_float32(largest);
  if (!std::isfinite(magnitude)) return std::numeric_limits<float>::quiet_NaN();
  const auto range = static_cast<float>(largest_value(*scaling.scale) * largest_value(*scaling.element));
  return std::max(magnitude / range, std::numeric_limits<float>::min());
}

uint32_t scale_code_for(const Scaling& scaling, double largest, float tensor_scale) {
  const Format& scale = *scaling.scale;
  if (&scale == &formats::e8m0) {
    if (!std::isfinite(largest)) return e8m0_nan;
    if (largest == 0) return 0;
    return e8m0_bias +
           std::clamp(scale_exponent(scaling, largest) + point_of(*scaling.element), -e8m0_bias, e8m0_bias);
  }
  const float magnitude = nearest_float32(largest);
  if (!std::isfinite(magnitude) || std::isnan(tensor_scale)) return scale.nan_code();
  const float quotient = magnitude / static_cast<float>(largest_value(*scaling.element)) / tensor_scale;
  return encode(scale, std::max<double>(quotient, std::ldexp(1.0, scale.lowest_normal_exponent())),
                {.rounding = scaling.scale_rounding, .overflow = Overflow::clamp});
}

float decode_scale(const Format& element, const Format& scale, uint32_t code) {
  if (&scale != &formats::e8m0) return static_cast<float>(decode(scale, code));
  if (code == e8m0_nan) return std::numeric_limits<float>::quiet_NaN();
  return std::ldexp(1.0F, static_cast<int>(code) - e8m0_bias - point_of(element));
}

uint8_t encode_element(const Scaling& scaling, double value, float scale, CastMode mode) {
  if (std::isnan(scale)) return 0;
  const double limit = largest_value(*scaling.element);
  mode.log2_scale = 0;
  if (scaling.scale != &formats::e8m0) {
    value = nearest_float32(value) / scale;
  } else if (std::abs(value) > limit * scale) {
    value = std::copysign(limit, value);
  } else {
    mode.log2_scale = -std::ilogb(scale);
    return encode(*scaling.element, value, mode);
  }
  return encode(*scaling.element, std::clamp(value, -limit, limit), mode);
}

double decode_scaled(const Scaling& scaling, uint64_t code) {
  const ScaledCode parts = split_code(scaling, code);
  const double value = decode(*scaling.element, parts.element) * scale_of(scaling, parts);
  if (std::isnan(value)) return std::numeric_limits<double>::quiet_NaN();
  return scaling.scale == &formats::e8m0 ? value : nearest_float32(value);
}

uint64_t encode_alone(const Scaling& scaling, double value, const CastMode& mode) {
  value = std::ldexp(value, mode.log2_scale);
  ScaledCode code{.tensor_scale = tensor_scale_for(scaling, std::abs(value))};
  code.scale = scale_code_for(scaling, std::abs(value), code.tensor_scale);
  code.element = encode_element(scaling, value, scale_of(scaling, code), mode);
  return joined_code(scaling, code);
}

}  // namespace tilesim
