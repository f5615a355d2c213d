#pragma once

#include <map>

#include "sim/report/report.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Adds kernel-specific metrics to each fused kernel's report, computed from its operands and results.
class FusedReports {
 public:
  /// With `compares`, a kernel's results are also compared with those of the library that defines it.
  FusedReports(const Graph& graph, uint64_t seed, bool compares);

  bool wants(ValueId id) const { return tensors_.contains(id); }
  /// Keeps a copy of an input, a constant or a result if a fused kernel's report needs it.
  void add_tensor(ValueId id, const Tensor& tensor);
  /// Call this after adding the operator's results. It ignores operators that are not fused kernels.
  void add_operator(const Operator& op, OperatorReport& entry, Names& warnings) const;

 private:
  const Tensor* find(ValueId id) const;
  void report_hbc(const Operator& op, OperatorReport& entry, Names& warnings) const;
  std::optional<CalibrationChange> change_from_fbgemm(const Operator& op) const;

  const Graph& graph_;
  uint64_t seed_;
  bool compares_;
  std::map<ValueId, std::optional<Tensor>> tensors_;
};

}  // namespace tilesim
