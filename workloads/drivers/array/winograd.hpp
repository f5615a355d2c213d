#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Emits Winograd's transforms for the host, around one `convolve` that has a group for each patch position.
void emit_winograd(HostEmitter& emitter, const ConvAttributes& conv);

}  // namespace tilesim
