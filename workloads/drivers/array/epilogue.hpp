#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Whether there is more to do after the products than to scale and round them.
bool has_epilogue(const Operator& op);
/// Whether that is more than an activation, which gives the same bits after the rounding, from fewer bytes.
bool needs_wide_sums(const Operator& op);
/// Adds the bias, requantizes, and applies the activation. The output channels are along `channel_axis`.
void emit_epilogue(HostEmitter& emitter, const View& sums, const View& result, size_t channel_axis);

}  // namespace tilesim
