#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Any operator but a matrix operator or hbc.
void write_vector_operator(HostWriter& writer);

}  // namespace tilesim
