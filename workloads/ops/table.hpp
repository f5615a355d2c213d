// The table of operators.
#pragma once

#include <vector>

#include "workloads/graph/operator.hpp"

namespace tilesim {

enum class FusedKernel { hbc };

const std::vector<OpDefinition>& op_table();

/// Returns the operator of this name, with the attributes and the parameters that the table has for it.
Meaning meaning_of(std::string_view name);

/// Returns the contraction, pool, reindexing or cast that has these attributes.
Meaning meaning_of(const Attributes& attributes);

/// Returns the reduction of this name over these axes. `drops_axes` applies if a row gives one element.
Meaning reduction_over(std::string_view name, std::vector<size_t> axes, bool drops_axes = false);

/// Returns the relu or the clip to this range.
Meaning clamp_to(const ClampRange& range);

}  // namespace tilesim
