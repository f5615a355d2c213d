#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/rtl/shim.hpp"

namespace tilesim {

using VerilogValues = std::map<std::string, std::string>;  ///< The values are in Verilog syntax.

struct RtlDesign {
  /// Paths are absolute, and may be those of .f lists and .vlt files. An empty list means tilesim's own RTL.
  std::vector<std::filesystem::path> sources;
  std::string top;
  VerilogValues parameters;
  VerilogValues defines;
  std::vector<std::filesystem::path> include_folders;
  std::filesystem::path folder = ".";        ///< The design starts in this folder, so $readmemh looks here.
  std::vector<std::string> verilator_flags;  ///< Their paths are relative to `folder`.
};

using ShimFactory = Shim* (*)();

/// Verilates and compiles the design, unless the user's cache has it, and loads it for the life of the
/// process. If Verilator rejects the design, prints its messages and throws an InputError.
ShimFactory verilate(const RtlDesign& design, bool with_tracing);

}  // namespace tilesim
