// The values of a graph's inputs and constants.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Converts `given` to the value's format and scale. Floats that overflow on the way add a warning; a number
/// that an integer format cannot hold is refused.
void set_data(Value& value, Tensor given, const Location& where, std::vector<std::string>& warnings);

/// The values of a tensor that has no data.
Tensor draw_values(const Value& value, uint64_t seed);

}  // namespace tilesim
