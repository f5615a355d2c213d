#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Reads the array `tokens` as [sequences, length], and cuts the sequences to `length` if that is given.
Tensor read_tokens(const std::filesystem::path& file, const Graph& model, std::optional<int64_t> length);

/// Holds labelled samples for a model's first input, whose first axis is the batch. A classifier makes one
/// prediction for a sample. A language model makes one for each token but the first.
class Samples {
 public:
  /// Reads the arrays `x` and `labels`, or `tokens`, and refuses them unless they suit the graph.
  Samples(const std::filesystem::path& file, const Graph& graph);

  bool are_text() const { return are_text_; }
  int64_t count() const { return x_.type.shape.front(); }
  int64_t predictions_each() const { return std::ssize(labels_) / count(); }
  int64_t label(int64_t sample, int64_t prediction) const {
    return labels_[sample * predictions_each() + prediction];
  }
  int64_t batch() const { return batch_; }
  int64_t classes() const { return classes_; }
  ValueId input() const { return input_; }
  std::vector<int64_t> indices() const;
  /// Returns the scores of one sample's predictions, out of the first output for a batch.
  std::span<const double> scores_in(std::span<const double> output, int64_t place) const {
    return output.subspan(place * std::ssize(output) / batch_, predictions_each() * classes_);
  }
  /// Sets the graph's input to a batch of samples. A short batch is filled by repeating its last sample.
  void bind(std::span<const int64_t> samples, Graph& graph) const;

 private:
  void read_classified(const Graph& graph);
  void read_labels(const Tensor& labels);
  void read_text(const Graph& graph);

  Location where_;
  ValueId input_ = 0;
  bool are_text_;
  int64_t batch_ = 1;
  int64_t classes_ = 0;
  Tensor x_;
  std::vector<int64_t> labels_;
};

}  // namespace tilesim
