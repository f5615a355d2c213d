// Products that did not run where, or in the format in which, their user would assume.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "workloads/compiler/decision.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// What happened and why, if the operator multiplies on the host beside an accelerator, or in a wider format
/// than its own. Else empty. A stored program has no decision.
std::string slow_path_of(const Architecture& arch, const Graph& graph, const Operator& op,
                         const Section& section, const std::optional<Decision>& decision);

/// Gathers the operators that have one cause.
class SlowPaths {
 public:
  /// An empty cause adds nothing.
  void add(const std::string& operator_name, const std::string& cause);

  /// One for each cause, in the order of their first operators: "conv1, fc: multiplied on the host, because
  /// ..."
  Names messages() const;

 private:
  std::vector<std::pair<std::string, Names>> operators_by_cause_;
};

}  // namespace tilesim
