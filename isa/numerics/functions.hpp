// This file defines the functions that the vector unit applies to elements.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "isa/numerics/format.hpp"

namespace tilesim {

enum class Function {
  convert,
  add,
  subtract,
  multiply,
  divide,
  minimum,
  maximum,
  less,
  equal,
  select,
  ceil,
  exp,
  clamp,
  round,
  shift,
  rounding_shift,
  multiply_high,
  leading_zeros,
  square_root,
  tanh,
  scale,
  abs,
  floor,
  round_even,
  remainder,
  index,
  expm1,
  log,
  log1p,
  pow,
  sin,
  cos,
  atan,
  erf,
  sigmoid,
  silu,
  gelu,
  gelu_tanh,
};

inline constexpr size_t most_arguments = 3;

/// Selects which of the vector unit's rates a function runs at.
enum class Effort { simple, division, transcendental };

/// The transcendental functions of one family take the same time.
enum class Family { exp, tanh, sigmoid, silu, gelu_tanh, gelu, erf, pow, sin };
inline constexpr std::array<std::string_view, 9> family_names{"exp",  "tanh", "sigmoid", "silu", "gelu_tanh",
                                                              "gelu", "erf",  "pow",     "sin"};

/// The function `index` throws this. The processor that ran it adds where that was.
class IndexOutOfRange : public DeviceFault {
 public:
  using DeviceFault::DeviceFault;
};

/// Holds the arguments and the results of one function over a run of elements.
struct FunctionCall {
  const Format& format;
  std::span<const double* const> arguments;
  std::span<double> results;
};

struct FunctionRecord {
  std::string_view name;
  size_t arity;
  Effort effort;
  /// The arguments must be values of the call's format. The caller rounds the results to that format.
  void (*apply)(const FunctionCall& call);
  Family family = Family::exp;
};

const FunctionRecord& record_of(Function function);
std::string_view name_of(Function function);
Function function_named(std::string_view name, const Location& where);

/// A condition is only tested against zero. Every other argument is converted to its scalar op's format.
constexpr bool is_condition(Function function, size_t argument) {
  return function == Function::select && argument == 0;
}

/// Rounds to nearest even. Floats below 32 bits round through float32; integers saturate, and take NaN as 0.
void round_values(const Format& format, std::span<double> values);

}  // namespace tilesim
