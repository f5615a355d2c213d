#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace tilesim {

/// Returns the path from which to read a file that the user named. Every reader calls this, so that a sweep
/// knows which files its points depend on, and can run them on another computer.
std::filesystem::path locate_input(const std::filesystem::path& path);

/// A link that leads nowhere counts as a file, so that its reader can say what is wrong.
bool input_exists(const std::filesystem::path& path);

/// Makes locate_input() return `copy` for `path` from now on.
void substitute_input(const std::filesystem::path& path, const std::filesystem::path& copy);

/// Returns every path that locate_input() was asked for so far, as the caller spelled it.
std::set<std::string> located_inputs();
void forget_located_inputs();

/// Returns sixteen hexadecimal digits that detect a change. The hash does not withstand an attacker.
std::string content_hash(std::string_view bytes);

}  // namespace tilesim
