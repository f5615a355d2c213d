#pragma once

#include <filesystem>

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Reads one entry of a workload's `tensors`. Without a `role` key it is an input until its uses are known.
Value read_tensor(const Yaml& entry, const std::filesystem::path& folder, Names& warnings);

Memory read_memory(const Yaml& name);

}  // namespace tilesim
