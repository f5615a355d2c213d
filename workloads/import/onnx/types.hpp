#pragma once

#include <optional>

#include "isa/numerics/tensor.hpp"

namespace tilesim {

/// One of ONNX's element types. Those that tilesim has no format for are widened to one that holds their
/// values, so the format alone does not tell where integers wrap.
struct OnnxType {
  enum class Kind { floating, power_of_two, signed_integer, unsigned_integer, boolean };

  std::string_view name;
  const Format* format = nullptr;  ///< Null if none holds it.
  int bits = 0;                    ///< In a file.
  Kind kind = Kind::floating;

  bool is_float() const { return kind == Kind::floating || kind == Kind::power_of_two; }
  bool is_widened() const {
    return bits != format->bits || (kind != Kind::floating && kind != Kind::signed_integer);
  }
  /// Of integers. A uint64 ends where int64 does.
  int64_t lowest() const;
  int64_t highest() const;
  bool operator==(const OnnxType& other) const { return name == other.name; }
};

OnnxType onnx_type(int64_t number);
/// The type that is this format itself.
OnnxType onnx_type_of(const Format& format);
OnnxType onnx_bool();

/// A tensor as a file has it.
struct StoredTensor {
  OnnxType type;
  Shape shape;
  std::optional<Tensor> values;
  std::string absence;  ///< Why there are no values, if the model was shipped without them.
};

}  // namespace tilesim
