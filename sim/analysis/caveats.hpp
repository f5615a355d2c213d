// Warnings of where a run's figures mean less than they seem to.
#pragma once

#include <optional>
#include <string>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "workloads/compiler/decision.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// For a tensor that was converted to a format such as float16, which unlike a narrow one has no scale to
/// bring it into range.
std::optional<std::string> range_caveat(const Value& value, const Tensor& tensor, uint64_t seed);

/// For each of the graph's formats whose codes take more memory here than they would in a chip that packs
/// them.
Names storage_caveats(const Graph& graph);

/// If the section multiplies formats that the MAC unit has no record for.
std::optional<std::string> mac_caveat(const TileConfig& tiles, const Section& section);

/// If a matrix operator went to one accelerator because the other did not take it.
std::optional<std::string> fallback_caveat(const Assignment& assignment);

/// Unless it is among them already.
void add_warning(Names& warnings, const std::optional<std::string>& warning);

}  // namespace tilesim
