#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/attributes.hpp"

namespace tilesim {

/// `axes` is 2 for an image, and 1 for a row.
ConvAttributes read_conv(const Yaml& item, bool transposed, size_t axes);
PoolAttributes read_pool(const Yaml& item, bool averages, size_t axes);
Algorithm read_algorithm(const Yaml& name);
/// With `axes` entries.
Shape read_kernel_shape(const Yaml& item, size_t axes);

}  // namespace tilesim
