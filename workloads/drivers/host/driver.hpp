#pragma once

#include "workloads/drivers/array/products.hpp"

namespace tilesim {

/// Returns the operator's instructions on DRAM. A contraction's products are `convolve` instructions.
Kernel host_kernel(const Graph& graph, const Operator& op, Staging staging = Staging::none);

}  // namespace tilesim
