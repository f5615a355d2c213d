#pragma once

#include "workloads/kernels/layout.hpp"

namespace tilesim {

/// Describes the transfer that copies each element of layout `to` from its place in layout `from`. Both are
/// layouts of one tensor, though their axes may be different reshapings of it. The descriptor has no messages
/// if `to` asks for nothing that `from` holds.
TransferDescriptor redistribute(const Layout& from, const Address& from_address, const Layout& to,
                                const Address& to_address, int64_t element_bytes);

/// Wraps redistribute() in an instruction, which is a load or a store if one of the layouts is in DRAM.
Transfer transfer_of(const Layout& from, const Address& from_address, const Layout& to,
                     const Address& to_address, int64_t element_bytes);

/// Multicasts an int32 scalar to `to_address` on each of the tiles.
Transfer broadcast_scale(const Layout& from, const Address& from_address, const TileSet& tiles,
                         const Address& to_address);

/// Returns whether a buffer with the `held` layout can serve as one with the `wanted` layout, without a copy.
bool matches_layout(const Layout& held, const Layout& wanted);

}  // namespace tilesim
