#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Along the rows (axis 0) or the columns of a convolution or a pool. Padding 'same' is turned into numbers.
int64_t output_size(const Operator& op, WindowAttributes& window, bool same_padding, bool transposed,
                    size_t axis, int64_t size, int64_t kernel);

}  // namespace tilesim
