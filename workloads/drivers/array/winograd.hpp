#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// The transforms for the host, around one `convolve` with a group for each position.
void write_winograd(HostWriter& writer, const ConvAttributes& conv);

}  // namespace tilesim
