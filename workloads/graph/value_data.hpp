// Reads, draws and converts the data of a graph's inputs and constants.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns the tensor's elements in real units, dequantizing them if `value` is quantized.
std::vector<double> real_values(const Value& value, const Tensor& tensor);
/// Rounds real values to the nearest codes, with ties away from zero. A quantized value must have one scale.
Tensor from_real_values(const Value& value, std::span<const double> values);

/// Returns the data that was given for an input or a constant, or else data drawn from the seed.
Tensor own_values(const Value& value, uint64_t seed);

/// Adds a constant vector that a pass has computed for the operator, and names it after the operator.
ValueId add_vector(Graph& graph, const Operator& op, const std::string& suffix, const Format& format,
                   const std::vector<double>& values);

/// Converts `given` to the value's format and scale. Floats that overflow on the way add a warning; a number
/// that an integer format cannot hold is refused.
void set_data(Value& value, Tensor given, const Location& where, std::vector<std::string>& warnings);

/// Returns the given values, scaled but not rounded to the tensor's format, or nothing if none was converted.
std::optional<std::vector<double>> unnarrowed_values(const Value& value, uint64_t seed);
/// Returns unnarrowed_values() if there are any, or else the real values that the tensor holds.
std::vector<double> ideal_values(const Value& value, uint64_t seed);

/// Returns the only element of a constant that has one, in the constant's format.
std::optional<double> scalar_constant(const Value& value, uint64_t seed);

/// Moves the input or constant into its own `source`, so that its format, scale and factors can change.
void keep_source(Value& value);
inline const Value& as_written(const Value& value) {
  return value.source ? as_written(*value.source) : value;
}

/// Returns the largest magnitude in the data. Without data, it draws nothing, and returns the magnitude at
/// the end of the distribution's range, or at four standard deviations.
double furthest_value(const Value& value);
/// Returns whether furthest_value() is beyond the range of the tensor's format.
bool draws_saturate(const Value& value);

}  // namespace tilesim
