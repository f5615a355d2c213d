#include "workloads/import/onnx/scalar_rules.hpp"

#include <algorithm>
#include <cmath>

#include "workloads/graph/arithmetic.hpp"

namespace tilesim {
namespace {

// Signed overflow is undefined in C++, so these go through unsigned integers.
int64_t sum(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }
int64_t difference(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) - b); }
int64_t product(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

/// Rounded toward zero.
int64_t quotient(int64_t a, int64_t b) {
  if (b == 0) throw UndefinedResult("it divides an integer by zero");
  return b == -1 ? difference(0, a) : a / b;
}

int64_t integer_remainder(int64_t a, int64_t b) { return difference(a, product(quotient(a, b), b)); }

template <class Number>
Number with_sign_of_divisor(Number remainder, Number divisor) {
  return (remainder < 0) != (divisor < 0) && remainder != 0 ? remainder + divisor : remainder;
}

double floored_float_remainder(double a, double b) {
  const double remainder = with_sign_of_divisor(std::fmod(a, b), b);
  return remainder == 0 ? std::copysign(0.0, b) : remainder;
}

int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == -1 && exponent % 2 == 0 ? 1 : quotient(1, base);
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2, base = product(base, base)) {
    if (exponent % 2 == 1) result = product(result, base);
  }
  return result;
}

template <Arithmetic function>
double on_floats(double a, double b) {
  return result_of(function, a, b);
}

}  // namespace

ScalarRule rule_of(Arithmetic function) {
  using enum Arithmetic;
  switch (function) {
    case add:
      return {on_floats<add>, sum};
    case subtract:
      return {on_floats<subtract>, difference};
    case multiply:
      return {on_floats<multiply>, product};
    case divide:
      return {on_floats<divide>, quotient};
    case minimum:
      return {on_floats<minimum>, [](int64_t a, int64_t b) { return std::min(a, b); }};
    case maximum:
      return {on_floats<maximum>, [](int64_t a, int64_t b) { return std::max(a, b); }};
  }
  unreachable("the arithmetic is one of these");
}

namespace scalar_rules {

const ScalarRule power{[](double a, double b) { return std::pow(a, b); }, integer_power};
const ScalarRule floored_remainder{floored_float_remainder, [](int64_t a, int64_t b) {
                                     return with_sign_of_divisor(integer_remainder(a, b), b);
                                   }};
const ScalarRule truncated_remainder{[](double a, double b) { return std::fmod(a, b); }, integer_remainder};
const ScalarRule negation{[](double a, double) { return -a; },
                          [](int64_t a, int64_t) { return difference(0, a); }};
const ScalarRule magnitude{[](double a, double) { return std::abs(a); },
                           [](int64_t a, int64_t) { return a < 0 ? difference(0, a) : a; }};

}  // namespace scalar_rules

int64_t wrapped(const OnnxType& type, int64_t number) {
  if (type.kind == OnnxType::Kind::boolean) return number != 0 ? 1 : 0;
  const int unused_bits = 64 - type.bits;
  const uint64_t at_top = static_cast<uint64_t>(number) << unused_bits;
  if (type.kind == OnnxType::Kind::signed_integer) return static_cast<int64_t>(at_top) >> unused_bits;
  if (unused_bits == 0 && number < 0) throw UndefinedResult("a uint64 of 2^63 or more is not supported");
  return static_cast<int64_t>(at_top >> unused_bits);
}

}  // namespace tilesim
