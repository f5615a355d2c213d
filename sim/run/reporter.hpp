#pragma once

#include <optional>

#include "models/machine/machine.hpp"
#include "sim/analysis/footprint.hpp"
#include "sim/report/report.hpp"
#include "sim/run/run.hpp"
#include "sim/run/saved_tensors.hpp"
#include "sim/session/session.hpp"

namespace tilesim {

struct Expectation {
  std::string file;
  Tensor values;
};

/// Gathers the parts of a report that a single run and a generation have in common.
class Reporter {
 public:
  Reporter(const RunOptions& options, const Architecture& arch, const Session& session, Machine& machine);

  Report& report() { return report_; }
  void warn(const std::string& message) { add_once(report_.warnings, message); }

  /// A timing-only run has no tensor.
  InputReport& add_input(const Value& value, const std::optional<Tensor>& tensor);
  void add_section(const Section& section, const SectionCounters& counters);
  /// Describes an operator of the session's current graph, and warns of what the user would not expect of it.
  OperatorReport describe(OperatorId index, const Section& section, const SectionCounters& counters);
  /// Call this once the report has its operators.
  void add_machine();

  OutputReport& add_output(const Value& value);
  /// Saves the values of the last output, and compares them with those that are expected, if there are any.
  void add_values(const Value& value, const Tensor& tensor, const Expectation* expectation);
  std::string save(const std::string& name, const Tensor& tensor) {
    return saved_.value().save(name, tensor);
  }

 private:
  const RunOptions& options_;
  const Session& session_;
  Machine& machine_;
  Report report_;
  std::optional<SavedTensors> saved_;
  std::optional<Footprint> footprint_;
};

}  // namespace tilesim
