#pragma once

#include <filesystem>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// One of SCALE-Sim's topology files: independent layers with seeded operands of this format, each an output.
/// A batch multiplies a product's M, and is a convolution's first axis.
Graph read_scalesim_topology(const std::filesystem::path& path, const Format& format, int64_t batch);

}  // namespace tilesim
