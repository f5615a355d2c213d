#pragma once

#include <span>

#include "sim/eval/results.hpp"
#include "sim/eval/samples.hpp"
#include "workloads/reference/error_measures.hpp"

namespace tilesim {

/// Compares a model's scores with the labels and with the reference's, one sample at a time.
class Tally {
 public:
  explicit Tally(const Samples& samples) : samples_(samples) {}

  /// Both arrays have a row of scores for each of the sample's predictions.
  void add(int64_t sample, std::span<const double> scores, std::span<const double> reference);
  Scores scores() const;

 private:
  const Samples& samples_;
  Scores counts_;
  ErrorMeter error_{formats::float64};
  // These sums over the predictions are in nats.
  double loss_ = 0;
  double reference_loss_ = 0;
  double divergence_ = 0;
};

}  // namespace tilesim
