#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Whether there is more to do after the products than to scale and round them.
bool needs_finishing(const Operator& op);
/// Whether that is more than an activation, which gives the same bits after the rounding, from fewer bytes.
bool needs_wide_sums(const Operator& op);
/// Adds the bias, requantizes, and applies the activation. The output channels are along `channel_axis`.
void finish_sums(HostWriter& writer, const View& sums, const View& result, size_t channel_axis);

}  // namespace tilesim
