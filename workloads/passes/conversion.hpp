#pragma once

#include "workloads/passes/scales.hpp"

namespace tilesim {

/// Returns the format of the activations between matrix operators. The precision must have a `format`.
inline const Format& activation_format(const Precision& precision, const Format& usual = formats::float16) {
  if (precision.activation_format != nullptr) return *precision.activation_format;
  if (precision.format == &formats::tf32) return formats::float32;
  return precision.format->is_narrow() ? usual : *precision.format;
}

/// Returns the part of a precision that concerns an operator which is no contraction.
inline Precision of_activations(const Precision& precision) {
  return {.format = precision.format,
          .activation_format = precision.activation_format,
          .attention_format = precision.attention_format,
          .kv_format = precision.kv_format};
}

/// Gives every operator this precision. Any of its formats may be null.
void ask_for_formats(Graph& graph, const Precision& precision);

/// Rejects a graph whose operators cannot be converted to their `precision`.
void check_convertible(const Graph& graph);

/// Converts each operator to its `precision`. Inputs and constants are converted as they are loaded, and
/// other values by casts. Without observations, scales that were not given stay unknown and act as zero.
void convert_formats(Graph& graph, const Observations& observations, uint64_t seed);

}  // namespace tilesim
