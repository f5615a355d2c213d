#pragma once

#include "isa/numerics/format.hpp"

namespace tilesim {

/// One of ONNX's element types. Booleans and unsigned integers are widened to a signed format.
struct OnnxType {
  std::string_view name;
  const Format* format = nullptr;  ///< Null if there is none for it.
  int64_t bytes = 0;               ///< In a file.

  bool is_unsigned() const { return name == "bool" || name.starts_with("uint"); }
};

OnnxType onnx_type(int64_t number);

}  // namespace tilesim
