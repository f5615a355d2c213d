#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tilesim {

/// Writes tilesim's own SystemVerilog, which is compiled into the command.
void export_rtl(const std::filesystem::path& folder);

/// The .sv files of such a folder, with the packages first. Refuses one that has none.
std::vector<std::filesystem::path> rtl_files_in(const std::filesystem::path& folder);

void export_shim(const std::filesystem::path& folder);
/// All of its text.
std::string shim_text();

}  // namespace tilesim
