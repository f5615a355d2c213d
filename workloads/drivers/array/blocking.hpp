#pragma once

#include <optional>

#include "isa/convolve.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

bool fits_banks(const ArrayConfig& array, const ArrayJob& job);

/// Returns the fastest blocking found, or nothing if even one pixel's window is too large for a bank.
std::optional<Blocking> choose_blocking(const Architecture& arch, const Convolve& work);

}  // namespace tilesim
