#pragma once

#include "isa/instructions.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Holds a convolution's three Winograd transforms. Shapes are unset, and operands have only their formats.
struct WinogradPatterns {
  Transform input;
  Transform filter;
  Transform inverse;
};

WinogradPatterns winograd_patterns(const Graph& graph, const Operator& conv, const Format& partials);

}  // namespace tilesim
