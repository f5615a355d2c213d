#pragma once

#include <functional>

#include "sim/eval/results.hpp"

namespace tilesim {

/// Scores the model with these of its layers in float16: on all samples, or quickly on those of the
/// calibration.
using Trial = std::function<Scores(const Names& float16_layers, bool on_all_samples)>;

/// Finds few of the narrow layers to keep in float16, so that all samples meet the budget: the most harmful
/// ones first, and then without those that turn out not to be needed. `as_it_is` has none of them in float16.
BudgetResult meet_budget(const Budget& budget, const Names& layers, const Scores& as_it_is,
                         const Trial& trial);

}  // namespace tilesim
