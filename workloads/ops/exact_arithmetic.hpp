// Implements ONNX's arithmetic where it differs from C++'s. Integers are exact, and wrap around.
#pragma once

#include <cmath>
#include <cstdint>

#include "support/error.hpp"

namespace tilesim {

/// The importer catches this, and adds the name of the node that it is reading.
class UndefinedResult : public InputError {
 public:
  using InputError::InputError;
};

namespace exact {

// Signed overflow is undefined in C++, so these go through unsigned integers.
inline int64_t sum(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }
inline int64_t difference(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) - b); }
inline int64_t product(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

/// The quotient is rounded toward zero.
inline int64_t quotient(int64_t a, int64_t b) {
  if (b == 0) throw UndefinedResult("it divides an integer by zero");
  return b == -1 ? difference(0, a) : a / b;
}

inline int64_t remainder(int64_t a, int64_t b) { return difference(a, product(quotient(a, b), b)); }

/// Turns a remainder that has the sign of the dividend into the one that has the sign of the divisor.
template <class Number>
Number floored(Number remainder, Number divisor) {
  if (remainder == 0) return static_cast<Number>(std::copysign(0.0, divisor));
  return (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

inline int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == -1 && exponent % 2 == 0 ? 1 : quotient(1, base);
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2, base = product(base, base)) {
    if (exponent % 2 == 1) result = product(result, base);
  }
  return result;
}

}  // namespace exact

}  // namespace tilesim
