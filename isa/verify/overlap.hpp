// This file finds bytes that are written twice, or read while they are written. Operands must be in bounds.
// The regular patterns that drivers emit are proved safe from their strides; others are tested byte by byte.
#pragma once

#include <optional>
#include <span>

#include "isa/accesses.hpp"

namespace tilesim {

struct Clash {
  Place where;
  Side side;            ///< The side is `destination` for a second write, and `source` for a read.
  size_t transfer = 0;  ///< This is the index of the transfer that clashes, if there are several.
};

/// Returns true if the strides alone show that the access touches no byte twice.
bool provably_distinct(const Access& access);

std::optional<Clash> find_clash(const Accesses& accesses);

/// Looks for a clash among transfers that run at the same time: in DRAM if `in_dram`, or else in SRAM.
std::optional<Clash> find_clash(std::span<const Transfer* const> transfers, bool in_dram);

}  // namespace tilesim
