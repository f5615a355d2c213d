#pragma once

#include <functional>

#include "sim/eval/results.hpp"

namespace tilesim {

/// A trial scores the model with the named layers kept wide. It uses either all the samples that
/// choose the layers or, to be quick, only the calibration samples.
using Trial = std::function<Scores(const Names& wide_layers, bool on_all_samples)>;

/// Finds a few narrow layers to keep wide, so that the trials' scores meet the budget. It adds
/// the most harmful layers first, then drops those that prove unnecessary.
BudgetResult meet_budget(const Budget& budget, const Names& layers, const Trial& trial);

}  // namespace tilesim
