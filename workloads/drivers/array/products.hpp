#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Staging is how the host rearranges a convolution's input before the matrix products.
enum class Staging {
  none,
  channels_first,  ///< The host moves the channels first, so that each group's pixels are contiguous.
  im2col,          ///< The host gives each index of K its own row, for windows too large for a bank.
};

/// Emits a matrix operator as `convolve` instructions and the host's work around them. A convolution's
/// algorithm must already be chosen.
void emit_matrix_operator(HostEmitter& emitter, Staging staging);

}  // namespace tilesim
