// Finds the matrix operators that did not run on the unit, or in the format, that a user would assume.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "workloads/compiler/decision.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Says what happened and why, if the operator multiplies on the host despite an accelerator, or in a wider
/// format than its own. Otherwise returns an empty string. `decision` is absent for a stored program.
std::string slow_path_of(const Architecture& arch, const Graph& graph, const Operator& op,
                         const Section& section, const std::optional<Decision>& decision);

/// Groups operators by the cause of their slow path.
class SlowPaths {
 public:
  /// An empty cause adds nothing.
  void add(const std::string& operator_name, const std::string& cause);

  /// Returns a message for each cause, in order of first appearance. An example is "conv1, fc: multiplied on
  /// the host, because ...".
  Names messages() const;

 private:
  std::vector<std::pair<std::string, Names>> operators_by_cause_;
};

}  // namespace tilesim
