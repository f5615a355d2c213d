#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Holds labelled samples for a classifier's first input, whose first axis is the batch.
class Samples {
 public:
  /// Reads the arrays `x` and `labels`, and refuses them unless they suit the graph.
  Samples(const std::filesystem::path& file, const Graph& graph);

  int64_t count() const { return std::ssize(labels_); }
  int64_t label(int64_t sample) const { return labels_[sample]; }
  int64_t batch() const { return batch_; }
  int64_t classes() const { return classes_; }
  ValueId input() const { return input_; }

  std::vector<int64_t> indices() const;
  /// Sets the graph's input to a batch of samples. A short batch is filled by repeating its last sample.
  void bind(std::span<const int64_t> samples, Graph& graph) const;

 private:
  void read_labels(const Tensor& labels);

  Location where_;
  ValueId input_ = 0;
  int64_t batch_ = 1;
  int64_t classes_ = 0;
  Tensor x_;
  std::vector<int64_t> labels_;
};

}  // namespace tilesim
