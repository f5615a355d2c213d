#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/rtl/shim.hpp"

namespace tilesim {

struct RtlDesign {
  std::vector<std::filesystem::path> sources;  ///< Paths are absolute. An empty list means tilesim's own RTL.
  std::string top;
  std::map<std::string, std::string> parameters;  ///< Values are in Verilog syntax.
  std::map<std::string, std::string> defines;
  std::vector<std::filesystem::path> include_folders;
  std::filesystem::path folder = ".";  ///< The design starts in this folder, so $readmemh looks here.
};

using ShimFactory = Shim* (*)(int seed);

/// Verilates and compiles the design, unless the user's cache has it, and loads it for the life of the
/// process. If Verilator rejects the design, prints its messages and throws an InputError.
ShimFactory verilate(const RtlDesign& design, bool with_tracing);

}  // namespace tilesim
