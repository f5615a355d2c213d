#pragma once

#include <filesystem>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Reads a SCALE-Sim topology file. Its layers are independent, each is an output, and their operands are
/// seeded values of `format`. `batch` multiplies a matrix product's M, and is a convolution's first axis.
Graph read_scalesim_topology(const std::filesystem::path& path, const Format& format, int64_t batch);

}  // namespace tilesim
