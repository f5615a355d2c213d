#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "models/machine/machine.hpp"
#include "sim/eval/results.hpp"
#include "sim/eval/samples.hpp"
#include "sim/run/run.hpp"
#include "sim/session/session.hpp"
#include "workloads/passes/scales.hpp"

namespace tilesim {

/// Runs graphs on the machine, and compares their outputs with the labels and with the reference, which is
/// the model with nothing narrowed. A process can have only one scorer, because it owns the machine.
class Scorer {
 public:
  /// Evaluates the reference on all samples. The model must not be converted.
  Scorer(Graph model, const Samples& samples, const Architecture& arch, const RunOptions& options,
         Names& warnings);

  const Scores& reference_scores() const { return reference_scores_; }
  std::optional<CosimCounts> cosim_counts() const { return machine_.cosim_counts(); }

  /// Observes the operands' values for calibration. The graph must be fused, and not yet converted.
  Observations observe(Graph graph, std::span<const int64_t> part) const;

  /// The graph must not have been through the passes. A trial of a search does not warn of its slow paths.
  Scores score(Graph model, std::span<const int64_t> part, bool is_trial = false);

 private:
  void for_each_batch(std::string_view stage, std::span<const int64_t> part,
                      const std::function<void(std::span<const int64_t>)>& visit) const;
  void warn_of_caveats(const Session& session) const;
  /// Returns the reference's scores for each sample of the batch.
  std::vector<std::shared_ptr<const std::vector<double>>> references_for(std::span<const int64_t> batch);

  const Samples& samples_;
  const Architecture& arch_;
  uint64_t seed_;
  Names& warnings_;
  Machine machine_;
  Graph model_;
  std::map<int64_t, std::shared_ptr<const std::vector<double>>> kept_references_;  ///< The key is a sample.
  Scores reference_scores_;
};

}  // namespace tilesim
