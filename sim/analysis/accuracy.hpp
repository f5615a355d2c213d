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

  /// Returns the operator's errors. `results` is empty if the program does not say where they are stored.
  std::optional<OperatorErrors> add_results(size_t operator_index, std::vector<Tensor> results,
                                            int log2_scale);
  /// Returns the output's error against a float64 evaluation that starts at the graph's inputs.
  ErrorMeasures output_error(ValueId id, const Tensor& output) const;

 private:
  struct Tracked {
    std::optional<Tensor> simulated;
    std::optional<std::vector<double>> ideal;  ///< It is absent while it equals the simulated values.
    size_t last_use = 0;
  };

  /// Returns views of the operator's inputs. `decoded` owns the inputs that had to be decoded.
  ArrayViews inputs_of(const Operator& op, bool ideal, Arrays& decoded) const;
  Arrays evaluate_from(const Operator& op, bool ideal_operands, int log2_scale) const;

  const Graph& graph_;
  uint64_t seed_;
  std::optional<Diagnoser> diagnoser_;
  std::vector<Tracked> values_;
};

}  // namespace tilesim
