#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// The transforms for the host, around one `convolve` with a group for each position.
void emit_winograd(HostEmitter& emitter, const ConvAttributes& conv);

}  // namespace tilesim
