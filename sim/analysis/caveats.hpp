// These functions warn where a run's metrics mean less than they seem to.
#pragma once

#include <optional>
#include <string>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "sim/report/report.hpp"
#include "workloads/compiler/decision.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Warns if a tensor was converted to a format such as float16 and is clipped, or is wholly below the normal
/// range. Unlike a narrow format, such a format has no scale to bring the tensor into range. Likewise
/// warns if the scales of a scaled format are out of their own range.
std::optional<std::string> range_caveat(const Value& value, const Tensor& tensor, uint64_t seed);

/// Warns if the section multiplies formats that the MAC unit has no record for, or in shorter runs than it
/// would.
std::optional<std::string> mac_caveat(const Architecture& arch, const Section& section);

/// Warns if a matrix operator went to one accelerator because the other does not support it.
std::optional<std::string> fallback_caveat(const Assignment& assignment);

/// Warns if the host link, and not DRAM, limits transfers that take a good part of the run.
std::optional<std::string> host_link_caveat(const Report& report);

/// Adds the warning, unless the list has it already.
void add_warning(Names& warnings, const std::optional<std::string>& warning);

}  // namespace tilesim
