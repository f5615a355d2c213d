#pragma once

#include "isa/instructions.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The three transforms of a convolution, without their shapes, and with only the formats of their operands.
struct WinogradPatterns {
  Transform input;
  Transform filter;
  Transform inverse;
};

WinogradPatterns winograd_patterns(const Graph& graph, const Operator& conv, const Format& partials);

}  // namespace tilesim
