#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace tilesim {

/// Where to read a file that the user named. Every reader asks here, so that a sweep knows what its points
/// depend on, and can run them on another computer.
std::filesystem::path locate_input(const std::filesystem::path& path);

/// From now on that copy is read instead.
void substitute_input(const std::filesystem::path& path, const std::filesystem::path& copy);

/// All that were asked for so far, as they were named.
std::set<std::string> located_inputs();
void forget_located_inputs();

/// Sixteen hexadecimal digits that tell a change, but do not withstand an attacker.
std::string content_hash(std::string_view bytes);

}  // namespace tilesim
