#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/attributes.hpp"

namespace tilesim {

ConvAttributes read_conv(const Yaml& item, bool transposed);

}  // namespace tilesim
