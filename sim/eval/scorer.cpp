#include "sim/eval/scorer.hpp"

#include <algorithm>
#include <cmath>

#include "sim/eval/batch_runner.hpp"
#include "support/progress.hpp"
#include "workloads/reference/error_measures.hpp"
#include "workloads/reference/whole_graph.hpp"

namespace tilesim {
namespace {

bool is_nan(double score) { return std::isnan(score); }

/// The lowest of equals. None if a score is not finite.
std::optional<int64_t> best_class(std::span<const double> scores) {
  if (!std::all_of(scores.begin(), scores.end(), [](double score) { return std::isfinite(score); })) {
    return std::nullopt;
  }
  return std::max_element(scores.begin(), scores.end()) - scores.begin();
}

}  // namespace

Scorer::Scorer(Graph model, const Samples& samples, const Architecture& arch, const RunOptions& options,
               Names& warnings)
    : samples_(samples),
      arch_(arch),
      seed_(options.seed),
      warnings_(warnings),
      machine_(arch, false, options.cosim) {
  for_each_batch("reference", samples.spread(samples.count()), [&](std::span<const int64_t> batch) {
    samples.bind(batch, model);
    const std::vector<double> scores = evaluate_graph(model, seed_);
    reference_.insert(reference_.end(), scores.begin(),
                      scores.begin() + std::ssize(batch) * samples.classes());
  });
}

void Scorer::for_each_batch(std::string_view stage, std::span<const int64_t> part,
                            const std::function<void(std::span<const int64_t>)>& visit) const {
  for (int64_t done = 0; done < std::ssize(part); done += samples_.batch()) {
    report_progress(stage, done, std::ssize(part));
    visit(part.subspan(done, std::min(samples_.batch(), std::ssize(part) - done)));
  }
}

Scores Scorer::scores_of(std::span<const double> outputs, std::span<const int64_t> part) const {
  const int64_t classes = samples_.classes();
  Scores scores{.samples = std::ssize(part)};
  std::vector<double> expected;
  for (const int64_t sample : part) {
    const std::span<const double> reference = std::span(reference_).subspan(sample * classes, classes);
    const std::optional<int64_t> picked = best_class(outputs.subspan(expected.size(), classes));
    scores.nonfinite += picked ? 0 : 1;
    scores.correct += picked == samples_.label(sample) ? 1 : 0;
    scores.agreeing += picked && picked == best_class(reference) ? 1 : 0;
    expected.insert(expected.end(), reference.begin(), reference.end());
  }
  scores.sqnr_db = measure_error(outputs, expected, formats::float64).sqnr_db;
  return scores;
}

Scores Scorer::reference_scores() const { return scores_of(reference_, samples_.spread(samples_.count())); }

Observations Scorer::observe(Graph graph, std::span<const int64_t> part) const {
  Observations observations;
  for_each_batch("calibrating", part, [&](std::span<const int64_t> batch) {
    samples_.bind(batch, graph);
    observe_operands(graph, seed_, observations);
  });
  return observations;
}

Scores Scorer::score(Graph graph, std::span<const int64_t> part) {
  samples_.bind(part.first(1), graph);
  BatchRunner runner(std::move(graph), arch_, seed_, machine_, warnings_);
  std::vector<double> outputs;
  std::optional<std::string> first_nan;
  for_each_batch("simulating", part, [&](std::span<const int64_t> batch) {
    const std::vector<double> scores = runner.run(samples_, batch);
    outputs.insert(outputs.end(), scores.begin(), scores.begin() + std::ssize(batch) * samples_.classes());
    if (!first_nan && std::any_of(scores.begin(), scores.end(), is_nan)) first_nan = runner.find_first_nan();
  });
  Scores scores = scores_of(outputs, part);
  scores.cycles = runner.cycles();
  scores.first_nan = first_nan;
  return scores;
}

}  // namespace tilesim
