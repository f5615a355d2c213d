#pragma once

#include "workloads/kernels/layout.hpp"

namespace tilesim {

/// Takes each element that `to` asks for from where `from` has it. Both describe one tensor, though their
/// axes may be different reshapings of it. The movement has no messages if `to` asks for nothing that `from`
/// holds.
TransferDescriptor redistribute(const Layout& from, const Address& from_address, const Layout& to,
                                const Address& to_address, int64_t element_bytes);

/// As an instruction: a load, if the tensor is in DRAM.
Transfer transfer_of(const Layout& from, const Address& from_address, const Layout& to,
                     const Address& to_address, int64_t element_bytes);

/// Multicasts an int32 scalar to `to_address` on each of the tiles.
Transfer broadcast_scale(const Layout& from, const Address& from_address, const TileSet& tiles,
                         const Address& to_address);

/// Whether the tensor's own buffer will do for one with the wanted placement.
bool matches_layout(const Layout& held, const Layout& wanted);

}  // namespace tilesim
