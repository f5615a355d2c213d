#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Any operator but a matrix operator or hbc.
void emit_vector_operator(HostEmitter& emitter);

}  // namespace tilesim
