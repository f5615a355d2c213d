#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "support/error.hpp"

namespace tilesim {

/// The dividend must not be negative, and the divisor must be positive.
constexpr int64_t ceil_div(int64_t dividend, int64_t divisor) { return (dividend + divisor - 1) / divisor; }

constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

constexpr double real(int64_t count) { return static_cast<double>(count); }

/// Returns the lowest n for which 2^n is at least `value`, which must be positive.
inline int ceil_log2(double value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5 ? exponent - 1 : exponent;
}

/// Checked arithmetic throws this. A caller that knows where the numbers came from catches it and says so.
class CountOverflow : public InputError {
 public:
  CountOverflow() : InputError("a size or count is too large for 64 bits") {}
};

inline int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw CountOverflow();
  return sum;
}

inline int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw CountOverflow();
  return product;
}

/// No delay or run may take more cycles. A few such counts can be added unchecked and stay below 2^63.
inline constexpr int64_t most_cycles = int64_t{1} << 60;

inline int64_t add_cycles(int64_t a, int64_t b) {
  if (b > most_cycles - a) throw CountOverflow();
  return a + b;
}

/// Rounds up to a whole number of cycles.
inline int64_t whole_cycles(double cycles) {
  if (cycles > real(most_cycles)) throw CountOverflow();
  return static_cast<int64_t>(std::ceil(cycles));
}

inline int64_t checked_product(std::span<const int64_t> factors) {
  int64_t product = 1;
  for (const int64_t factor : factors) product = checked_multiply(product, factor);
  return product;
}

}  // namespace tilesim
