// Declares the table of operators, and the functions that look an operator up in it.
#pragma once

#include <vector>

#include "workloads/graph/operator.hpp"

namespace tilesim {

enum class FusedKernel { attention, hbc };

const std::vector<OpDefinition>& op_table();

/// Returns the operator of this name, with the table's default attributes and parameters.
Meaning meaning_of(std::string_view name);

/// Returns the contraction, pool, reindexing, gather or cast that has these attributes.
Meaning meaning_of(const Attributes& attributes);

/// Returns the named reduction over these axes. Set `drops_axes` only if it reduces a row to one element.
Meaning reduction_over(std::string_view name, std::vector<size_t> axes, bool drops_axes = false);

/// Returns a relu or a clip that clamps to this range.
Meaning clamp_to(const ClampRange& range);

/// Only the steps of a generation have state to update, so this operator is not in the table.
Meaning update_along(std::optional<size_t> axis);

/// Only passes add this reduction, so it is not in the table. Its result is float32.
const OpDefinition& largest_magnitude_definition();

}  // namespace tilesim
