#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/rtl/shim.hpp"

namespace tilesim {

struct RtlDesign {
  std::vector<std::filesystem::path> sources;  ///< Absolute. Without any, tilesim's own.
  std::string top;
  std::map<std::string, std::string> parameters;  ///< As Verilog writes their values.
  std::map<std::string, std::string> defines;
  std::vector<std::filesystem::path> include_folders;
  std::filesystem::path folder = ".";  ///< Where it starts, and so where $readmemh looks.
};

using ShimFactory = Shim* (*)(int seed);

/// Verilates and compiles the design, unless the user's cache has it, and loads it for the life of the
/// process. Throws an InputError with what Verilator says against it.
ShimFactory verilate(const RtlDesign& design, bool with_tracing);

}  // namespace tilesim
