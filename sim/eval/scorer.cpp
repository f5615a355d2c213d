#include "sim/eval/scorer.hpp"

#include <algorithm>
#include <cmath>

#include "isa/numerics/random.hpp"
#include "sim/analysis/caveats.hpp"
#include "sim/eval/tally.hpp"
#include "sim/report/slow_paths.hpp"
#include "support/progress.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/reference/error_measures.hpp"
#include "workloads/reference/whole_graph.hpp"

namespace tilesim {
namespace {

bool is_nan(double score) { return std::isnan(score); }

/// Runs the session again, to name the first operator whose result has a NaN.
std::optional<std::string> find_first_nan(Session& session, uint64_t random_key) {
  std::optional<std::string> name;
  auto op = session.graph().operators.begin();
  session.run(random_key, [&](const Section& section, const SectionCounters&) {
    if (section.is_operator() && !name && count_nans(session.read_result(section, *op++, 0).value()) > 0) {
      name = section.name;
    }
  });
  return name;
}

}  // namespace

Scorer::Scorer(Graph model, const Samples& samples, const Architecture& arch, const RunOptions& options,
               Names& warnings)
    : samples_(samples),
      arch_(arch),
      seed_(options.seed),
      warnings_(warnings),
      machine_(arch, false, options.cosim),
      model_(std::move(model)) {
  Tally tally(samples);
  for_each_batch("reference", samples.indices(), [&](std::span<const int64_t> batch) {
    for (size_t place = 0; const auto& reference : references_for(batch)) {
      tally.add(batch[place++], *reference, *reference);
    }
  });
  reference_scores_ = tally.scores();
}

/// A language model has a score for each word at each token. Those beyond a limit are evaluated anew each
/// time.
std::vector<std::shared_ptr<const std::vector<double>>> Scorer::references_for(
    std::span<const int64_t> batch) {
  constexpr size_t most_kept_scores = size_t{1} << 27;
  std::vector<std::shared_ptr<const std::vector<double>>> references;
  std::vector<double> output;
  for (const int64_t sample : batch) {
    if (const auto kept = kept_references_.find(sample); kept != kept_references_.end()) {
      references.push_back(kept->second);
      continue;
    }
    if (output.empty()) {
      samples_.bind(batch, model_);
      output = evaluate_graph(model_, seed_);
    }
    const std::span<const double> own = samples_.scores_in(output, std::ssize(references));
    references.push_back(std::make_shared<const std::vector<double>>(own.begin(), own.end()));
    if (kept_references_.size() * own.size() < most_kept_scores) kept_references_[sample] = references.back();
  }
  return references;
}

void Scorer::for_each_batch(std::string_view stage, std::span<const int64_t> part,
                            const std::function<void(std::span<const int64_t>)>& visit) const {
  for (int64_t done = 0; done < std::ssize(part); done += samples_.batch()) {
    report_progress(stage, done, std::ssize(part));
    visit(part.subspan(done, std::min(samples_.batch(), std::ssize(part) - done)));
  }
}

Observations Scorer::observe(Graph graph, std::span<const int64_t> part) const {
  Observations observations;
  for_each_batch("calibrating", part, [&](std::span<const int64_t> batch) {
    samples_.bind(batch, graph);
    observe_operands(graph, seed_, observations);
  });
  return observations;
}

void Scorer::warn_of_caveats(const Session& session) const {
  const Graph& graph = session.graph();
  SlowPaths paths;
  Names fallbacks;
  for (OperatorId index = 0; index < graph.operators.size(); ++index) {
    const Operator& op = graph.operators[index];
    const Section section = session.section(index + 1);
    const std::optional<Decision> decision = session.decision(index);
    add_warning(warnings_, mac_caveat(arch_, section));
    paths.add(op.name, slow_path_of(arch_, graph, op, section, decision));
    if (op.is_contraction()) add_warning(fallbacks, fallback_caveat(decision.value().assignment));
  }
  for (const Names& warnings : {fallbacks, paths.messages(), graph.warnings}) {
    for (const std::string& warning : warnings) add_warning(warnings_, warning);
  }
}

Scores Scorer::score(Graph model, std::span<const int64_t> part, bool is_trial) {
  samples_.bind(part.first(1), model);
  Session session(std::move(model), arch_, {.seed = seed_});
  Graph& graph = session.graph();
  if (!is_trial) warn_of_caveats(session);
  const auto check_range = [&](ValueId id, const std::optional<Tensor>& tensor) {
    add_warning(warnings_, range_caveat(graph.values[id], tensor.value(), seed_));
  };
  session.load(machine_, check_range);
  Tally tally(samples_);
  int64_t cycles = 0;
  std::optional<std::string> first_nan;
  for_each_batch("simulating", part, [&](std::span<const int64_t> batch) {
    samples_.bind(batch, graph);
    check_range(samples_.input(), session.reload(samples_.input()));
    const uint64_t key = random_bits(seed_, batch.front());
    cycles = 0;
    session.run(key, [&](const Section& section, const SectionCounters& counters) {
      cycles += section.is_operator() ? counters.cycles : 0;
    });
    const ValueId output = graph.outputs.front();
    const std::vector<double> scores = real_values(graph.values[output], session.read_output(output));
    for (int64_t place = 0; const auto& reference : references_for(batch)) {
      tally.add(batch[place], samples_.scores_in(scores, place), *reference);
      ++place;
    }
    if (!first_nan && std::any_of(scores.begin(), scores.end(), is_nan)) {
      first_nan = find_first_nan(session, key);
    }
  });
  Scores scores = tally.scores();
  scores.cycles = cycles;
  scores.first_nan = first_nan;
  return scores;
}

}  // namespace tilesim
