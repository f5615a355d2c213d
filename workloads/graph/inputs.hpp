// The values of a graph's inputs and constants.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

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

/// What was given, or else what the seed gives. A transformed filter is computed from its kernel.
Tensor initial_values(const Graph& graph, ValueId id, uint64_t seed);

/// As the workload gives it, in range or not.
int64_t log2_scale_of(const Graph& graph, const Operator& op, uint64_t seed);

}  // namespace tilesim
