#pragma once

#include <map>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// A variant says how to run a layer. What it leaves unset stays as the workload has it.
struct Variant {
  const Format* format = nullptr;
  const Format* partials = nullptr;
  std::optional<Algorithm> algorithm;
  std::optional<int64_t> winograd_tile;
};

/// Returns the variant's partials. The workload's own choice holds only for the workload's own format.
const Format& partials_of(const Graph& graph, const Operator& op, const Variant& variant);

/// Takes a graph apart into its operators other than casts, each as a graph of its own. An operand that an
/// earlier layer computes gets that layer's float64 values, so that no layer inherits another's error.
class Layers {
 public:
  /// Without `needs_values` the operands get zeros where their values would have to be computed.
  Layers(const Graph& graph, uint64_t seed, bool needs_values);

  /// Computes what the layer needs of earlier ones, and forgets what neither it nor a later one needs.
  void prepare(size_t operator_index);
  /// The layer must be the one that was prepared last. Its casts are done as its operands are loaded.
  Graph isolated(size_t operator_index, const Variant& variant) const;

 private:
  void compute(ValueId origin);
  int scale_of(const Operator& op) const;
  int scale_of_casts(ValueId id) const;
  /// Returns the values before any rounding, and without the scales of the casts that lead to `id`.
  std::vector<double> origin_values(ValueId id) const;
  Value operand_as_written(ValueId id) const;
  Value operand_in(const Format& format, const Operator& op, size_t index, int log2_scale) const;
  void convert_operands(const Operator& op, const Format& format, Graph& layer, Operator& copy) const;

  const Graph& graph_;
  uint64_t seed_;
  bool needs_values_;
  std::vector<OperatorId> last_readers_;  ///< Each value has the last operator that reads it or a cast of it.
  std::map<ValueId, std::vector<double>> computed_;
};

}  // namespace tilesim
