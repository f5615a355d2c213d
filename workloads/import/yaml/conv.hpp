#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/attributes.hpp"
#include "workloads/graph/hints.hpp"

namespace tilesim {

/// `axes` counts the spatial axes: 2 for an image, and 1 for a row.
ConvAttributes read_conv(const Yaml& item, bool transposed, size_t axes);
PoolAttributes read_pool(const Yaml& item, bool averages, size_t axes);
Algorithm read_algorithm(const Yaml& name);

/// Reads `algorithm` and the `winograd_*` keys.
void read_algorithm_keys(const Yaml& item, Hints& hints);
/// Returns a shape with `axes` entries.
Shape read_kernel_shape(const Yaml& item, size_t axes);

}  // namespace tilesim
