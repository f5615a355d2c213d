// Whether bytes are written twice, or read while they are written. Operands must be in bounds.
// The regular patterns that drivers emit are proved safe from their strides; the rest is tried byte by byte.
#pragma once

#include <optional>
#include <span>

#include "isa/accesses.hpp"

namespace tilesim {

struct Clash {
  Place where;
  Side side;            ///< `destination` for a second write, `source` for a read.
  size_t transfer = 0;  ///< Which of several.
};

std::optional<Clash> find_clash(const Accesses& accesses);

/// Among transfers that run at the same time, in the tiles' SRAM or else in DRAM.
std::optional<Clash> find_clash(std::span<const Transfer* const> transfers, bool in_dram);

}  // namespace tilesim
