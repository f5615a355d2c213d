#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// What the host does to a convolution's input before the products.
enum class Staging {
  none,
  channels_first,  ///< So that each group's pixels lie side by side.
  windows,         ///< Each term gets a row of its own, for windows that reach too far for a bank.
};

/// A matrix operator as `convolve` instructions, with what the host has to do around them. A convolution must
/// have settled on its algorithm.
void emit_matrix_operator(HostEmitter& emitter, Staging staging);

}  // namespace tilesim
