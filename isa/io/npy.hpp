// This file handles NumPy's .npy files. It reads versions 1 to 3, either byte order, and C or Fortran order.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "isa/numerics/tensor.hpp"

namespace tilesim {

/// Unsigned integers and booleans are widened to the next signed format. `file` is for messages.
/// numpy.save writes an array of ml_dtypes as bytes without a type. Those are read as codes of `untyped_as`,
/// if that is a format of their width that NumPy lacks.
Tensor parse_npy(std::string_view bytes, const std::string& file, const Format* untyped_as = nullptr);
Tensor read_npy(const std::filesystem::path& path, const Format* untyped_as = nullptr);

/// Reads a tensor whose format is known from elsewhere. Warns if untyped bytes are taken as that format.
Tensor read_npy_for(const std::filesystem::path& path, const Format* format, Names& warnings);

/// Reads integers or untyped bytes of the format's width as its codes.
Tensor read_npy_codes(const std::filesystem::path& path, const Format& format);

/// A format that NumPy lacks is written as its values, in float32 where they fit.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

/// Writes the codes, as unsigned integers of the format's width.
void write_npy_codes(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace tilesim
