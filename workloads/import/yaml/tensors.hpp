#pragma once

#include <filesystem>

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// One entry of a workload's `tensors`. Without a `role` key it is an input, for now.
Value read_tensor(const Yaml& entry, const std::filesystem::path& folder, Names& warnings);

}  // namespace tilesim
