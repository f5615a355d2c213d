#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "support/error.hpp"

namespace tilesim {

/// For a non-negative dividend and a positive divisor.
constexpr int64_t ceil_div(int64_t dividend, int64_t divisor) { return (dividend + divisor - 1) / divisor; }

constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

constexpr double real(int64_t count) { return static_cast<double>(count); }

/// The lowest n for which 2^n is at least the positive `value`.
inline int ceil_log2(double value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5 ? exponent - 1 : exponent;
}

/// Thrown by checked arithmetic. A caller that knows where the numbers came from catches it and says so.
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

/// For one delay and for a whole run. Far enough below 2^63 that a few such counts can be added unchecked.
inline constexpr int64_t most_cycles = int64_t{1} << 60;

inline int64_t add_cycles(int64_t a, int64_t b) {
  if (b > most_cycles - a) throw CountOverflow();
  return a + b;
}

/// Rounded up.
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
