#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tilesim {

/// Writes tilesim's own SystemVerilog, which is embedded in the executable, to `folder`.
void export_rtl(const std::filesystem::path& folder);

/// Returns the folder's .sv files, with the packages first. Throws if there are none.
std::vector<std::filesystem::path> rtl_files_in(const std::filesystem::path& folder);

void export_shim(const std::filesystem::path& folder);
/// Returns the text of all the shim's files.
std::string shim_text();

}  // namespace tilesim
