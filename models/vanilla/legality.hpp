#pragma once

#include <optional>
#include <string>

#include "isa/array_job.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// Says why this architecture's array cannot run a well-formed job, or returns nothing if it can.
std::optional<std::string> why_illegal(const Architecture& arch, const ArrayJob& job);

}  // namespace tilesim
