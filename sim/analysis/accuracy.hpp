#pragma once

#include <optional>
#include <vector>

#include "sim/analysis/diagnoser.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Follows a run in float64, operator by operator, and keeps only the values that are still needed.
class AccuracyTracker {
 public:
  AccuracyTracker(const Graph& graph, uint64_t seed, bool diagnoses);

  /// Returns the error of converting the given values to the tensor's format, if there was a conversion.
  std::optional<ErrorMeasures> add_tensor(ValueId id, Tensor tensor);

  /// There are none if the program does not say where the operator's results lie.
  std::optional<OperatorErrors> add_results(size_t operator_index, std::vector<Tensor> results,
                                            int log2_scale);
  /// For an hbc operator, before its results are added: against FBGEMM on the logits as they were before any
  /// cast or conversion.
  CalibrationChange change_from_fbgemm(const Operator& op, const std::vector<Tensor>& results,
                                       int log2_scale) const;

  /// Against float64 from the graph's inputs on.
  ErrorMeasures output_error(ValueId id, const Tensor& output) const;

 private:
  struct Tracked {
    std::optional<Tensor> simulated;
    std::optional<std::vector<double>> ideal;  ///< Absent while it equals the simulated values.
    size_t last_use = 0;
    int scale_of_casts = 0;  ///< Of all that lead to it.
  };

  using Rows = std::vector<std::vector<double>>;

  /// Those that have to be decoded are kept in `decoded`.
  std::vector<std::span<const double>> inputs_of(const Operator& op, bool ideal, Rows& decoded) const;
  Rows evaluate_from(const Operator& op, bool ideal_operands, int log2_scale) const;

  const Graph& graph_;
  uint64_t seed_;
  std::optional<Diagnoser> diagnoser_;
  std::vector<Tracked> values_;
};

}  // namespace tilesim
