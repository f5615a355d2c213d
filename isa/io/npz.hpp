// This file reads NumPy's .npz files, which are ZIP archives of stored or deflated .npy files.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "isa/numerics/tensor.hpp"
#include "support/text.hpp"

namespace tilesim {

/// Reads only the named arrays, and refuses a file that lacks one. `file` is for messages.
std::map<std::string, Tensor> parse_npz(std::string_view bytes, const Names& wanted, const std::string& file);
std::map<std::string, Tensor> read_npz(const std::filesystem::path& path, const Names& wanted);

}  // namespace tilesim
