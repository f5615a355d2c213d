#include "sim/eval/tally.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "isa/numerics/elementary.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"

namespace tilesim {
namespace {

/// Returns the class with the highest score, the lowest one in a tie, or none if a score is not finite.
std::optional<int64_t> best_class(std::span<const double> scores) {
  if (!std::all_of(scores.begin(), scores.end(), [](double score) { return std::isfinite(score); })) {
    return std::nullopt;
  }
  return std::max_element(scores.begin(), scores.end()) - scores.begin();
}

struct Prediction {
  std::optional<int64_t> picked;
  std::optional<int64_t> picked_by_reference;
  double loss = std::numeric_limits<double>::infinity();
  double reference_loss = std::numeric_limits<double>::infinity();
  double divergence = std::numeric_limits<double>::infinity();
};

/// Takes the scores as logits. Returns the logarithm of the sum of their exponentials, and the mean by which
/// they exceed the others under their own distribution.
std::pair<double, double> normalizer_and_lead(std::span<const double> logits, double largest,
                                              std::span<const double> others) {
  double sum = 0;
  double lead = 0;
  for (size_t index = 0; index < logits.size(); ++index) {
    const double weight = portable::exp(logits[index] - largest);
    sum += weight;
    lead += weight * (logits[index] - others[index]);
  }
  return {largest + portable::log(sum), lead / sum};
}

Prediction predict(std::span<const double> scores, std::span<const double> reference, int64_t label,
                   bool is_text) {
  Prediction own{best_class(scores), best_class(reference)};
  if (!is_text || !own.picked_by_reference) return own;
  const auto [of_reference, lead] =
      normalizer_and_lead(reference, reference[*own.picked_by_reference], scores);
  own.reference_loss = of_reference - reference[label];
  if (!own.picked) return own;
  const double normalizer = scores.data() == reference.data()
                                ? of_reference
                                : normalizer_and_lead(scores, scores[*own.picked], reference).first;
  own.loss = normalizer - scores[label];
  own.divergence = std::max(lead - of_reference + normalizer, 0.0);
  return own;
}

}  // namespace

void Tally::add(int64_t sample, std::span<const double> scores, std::span<const double> reference) {
  const int64_t classes = samples_.classes();
  std::vector<Prediction> predictions(samples_.predictions_each());
  parallel_for(std::ssize(predictions), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      predictions[row] =
          predict(scores.subspan(row * classes, classes), reference.subspan(row * classes, classes),
                  samples_.label(sample, row), samples_.are_text());
    }
  });
  for (int64_t row = 0; const Prediction& own : predictions) {
    counts_.nonfinite += own.picked ? 0 : 1;
    counts_.correct += own.picked == samples_.label(sample, row++) ? 1 : 0;
    counts_.agreeing += own.picked && own.picked == own.picked_by_reference ? 1 : 0;
    loss_ += own.loss;
    reference_loss_ += own.reference_loss;
    divergence_ += own.divergence;
  }
  ++counts_.samples;
  counts_.predictions += std::ssize(predictions);
  error_.add(scores, reference);
}

Scores Tally::scores() const {
  Scores scores = counts_;
  scores.sqnr_db = error_.measures().sqnr_db;
  const double count = real(scores.predictions);
  if (samples_.are_text()) {
    scores.text = {portable::exp(loss_ / count), portable::exp(reference_loss_ / count), divergence_ / count};
  }
  return scores;
}

}  // namespace tilesim
