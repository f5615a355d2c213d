#include "sim/eval/budget.hpp"

#include <algorithm>
#include <limits>

namespace tilesim {
namespace {

Names without(Names layers, const std::string& layer) {
  std::erase(layers, layer);
  return layers;
}

std::vector<Sensitivity> worst_first(const Names& layers, const Trial& trial) {
  std::vector<Sensitivity> sensitivities;
  for (const std::string& layer : layers) {
    const Scores scores = trial(without(layers, layer), false);
    sensitivities.push_back(
        {layer, scores.sqnr_db, scores.text ? std::optional(scores.text->kl_divergence) : std::nullopt});
  }
  std::stable_sort(sensitivities.begin(), sensitivities.end(),
                   [](const Sensitivity& a, const Sensitivity& b) {
                     constexpr double exact = std::numeric_limits<double>::infinity();
                     if (a.kl_divergence) return a.kl_divergence > b.kl_divergence;
                     return a.sqnr_db.value_or(exact) < b.sqnr_db.value_or(exact);
                   });
  return sensitivities;
}

/// Makes one wide layer narrow again if the budget still holds. Returns whether it found such a layer.
bool drop_a_layer(const Budget& budget, const Trial& trial, BudgetResult& result) {
  Names& kept = result.wide_layers;
  for (auto layer = kept.rbegin(); layer != kept.rend(); ++layer) {
    const Scores scores = trial(without(kept, *layer), true);
    if (!budget.is_met_by(scores)) continue;
    result.scores = scores;
    kept = without(kept, *layer);
    return true;
  }
  return false;
}

}  // namespace

BudgetResult meet_budget(const Budget& budget, const Names& layers, const Trial& trial) {
  const Scores baseline = trial({}, true);
  if (budget.is_met_by(baseline) || layers.empty()) return {budget.is_met_by(baseline), {}, baseline};
  BudgetResult result{false, layers, trial(layers, true)};
  if (!budget.is_met_by(result.scores)) return result;
  result = {true, {}, baseline, worst_first(layers, trial)};
  for (const Sensitivity& next : result.sensitivities) {
    result.wide_layers.push_back(next.layer);
    result.scores = trial(result.wide_layers, true);
    if (budget.is_met_by(result.scores)) break;
  }
  while (drop_a_layer(budget, trial, result)) {
  }
  return result;
}

}  // namespace tilesim
