#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Applies one item of a workload's `overrides`. Refuses an item or a key that applies to no operator.
void apply_override(const Yaml& item, Graph& graph);

/// Returns `format` if a workload can be converted to it, and throws otherwise.
const Format& convertible_format(const Format& format, const Location& where);

const Format& format_for_activations(const Format& format, const Location& where);

/// The scores never lie in memory to be calibrated on. So a narrow format without scales becomes one that has
/// a power of two for each row.
const Format& format_for_attention(const Format& format, const Location& where);

/// A cache grows by one row at a time, so each row needs scales of its own. A plain narrow format gets them
/// as for an attention, and a format with a scale for the tensor loses that one.
const Format& format_for_cache(const Format& format, const Location& where);

/// Refuses a number that is no alpha of SmoothQuant.
double smoothing_strength(double alpha, const Location& where);

}  // namespace tilesim
