// NumPy's .npy files: versions 1 to 3, either byte order, C or Fortran order.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "isa/numerics/tensor.hpp"

namespace tilesim {

/// Unsigned integers and booleans are widened to the next signed format. `file` is for messages.
Tensor parse_npy(std::string_view bytes, const std::string& file);
Tensor read_npy(const std::filesystem::path& path);

/// Reads integers of the format's width as its codes.
Tensor read_npy_codes(const std::filesystem::path& path, const Format& format);

/// A format that NumPy lacks is written as float32 values.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

/// Writes the codes, as unsigned integers of the format's width.
void write_npy_codes(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace tilesim
