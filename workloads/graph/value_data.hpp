// The values of a graph's inputs and constants.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns what the tensor stands for if it holds this value, which may be quantized.
std::vector<double> real_values(const Value& value, const Tensor& tensor);
/// Rounds to the nearest codes, with ties away from zero. The value must have one scale.
Tensor from_real_values(const Value& value, std::span<const double> values);

/// Returns what was given for an input or a constant, or else what the seed gives.
Tensor own_values(const Value& value, uint64_t seed);

/// Adds a constant with one axis that a pass has computed for the operator, and is named after it.
ValueId add_vector(Graph& graph, const Operator& op, const std::string& suffix, const Format& format,
                   const std::vector<double>& values);

/// Converts `given` to the value's format and scale. Floats that overflow on the way add a warning; a number
/// that an integer format cannot hold is refused.
void set_data(Value& value, Tensor given, const Location& where, std::vector<std::string>& warnings);

/// The given values times their scale, before the rounding to the tensor's format. None if nothing was
/// converted.
std::optional<std::vector<double>> unnarrowed_values(const Value& value, uint64_t seed);
/// Those, or else the real values that the tensor holds.
std::vector<double> ideal_values(const Value& value, uint64_t seed);

/// Keeps the input or constant as its own `source`, so that its format, its scale and its factors can change.
void keep_source(Value& value);
inline const Value& as_written(const Value& value) { return value.source ? *value.source : value; }

/// The largest magnitude given; or without drawing any, that of the range or of four standard deviations.
double furthest_value(const Value& value);
/// Whether that is past the tensor's format.
bool draws_saturate(const Value& value);

}  // namespace tilesim
