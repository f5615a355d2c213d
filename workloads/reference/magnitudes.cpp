#include "workloads/reference/magnitudes.hpp"

#include <algorithm>
#include <cmath>
#include "support/progress.hpp"
#include "workloads/graph/hbc.hpp"
#include "workloads/graph/inputs.hpp"
#include "workloads/reference/evaluate.hpp"

namespace tilesim {

std::vector<double> measure_magnitudes(const Graph& graph, uint64_t seed) {
  std::vector<int64_t> uses_left = graph.use_counts();
  std::vector<std::vector<double>> values(graph.values.size());
  std::vector<double> magnitudes(graph.values.size());
  for (int64_t done = 0; const Operator& op : graph.operators) {
    report_progress("calibrating", done++, std::ssize(graph.operators));
    std::vector<std::span<const double>> inputs;
    for (const ValueId id : op.inputs) {
      if (graph.values[id].role != Role::result && values[id].empty()) {
        values[id] = ideal_values(graph.values[id], seed);
      }
      if (op.is_matrix()) magnitudes[id] = largest_magnitude(values[id]);
      inputs.emplace_back(values[id]);
    }
    if (op.is<HbcAttributes>()) check_hbc_values(graph, op, seed);
    std::vector<std::vector<double>> results =
        evaluate(graph, op, inputs, low_six_bits(log2_scale_of(graph, op, seed)));
    for (size_t index = 0; index < results.size(); ++index) {
      values[op.results()[index]] = std::move(results[index]);
    }
    for (const ValueId id : op.inputs) {
      if (--uses_left[id] == 0) values[id] = std::vector<double>();
    }
  }
  return magnitudes;
}

}  // namespace tilesim
