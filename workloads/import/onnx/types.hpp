#pragma once

#include "workloads/graph/tensor_data.hpp"

namespace tilesim {

/// Describes an ONNX element type. A type that tilesim has no format for is widened to a format that holds
/// its values, so the format alone does not tell where integers wrap.
struct OnnxType {
  enum class Kind { floating, power_of_two, signed_integer, unsigned_integer, boolean };

  std::string_view name;
  const Format* format = nullptr;  ///< The format is null if none can hold the type.
  int bits = 0;                    ///< An element takes this many bits in a file.
  Kind kind = Kind::floating;

  bool is_float() const { return kind == Kind::floating || kind == Kind::power_of_two; }
  bool is_widened() const {
    return bits != format->bits || (kind != Kind::floating && kind != Kind::signed_integer);
  }
  /// These return an integer type's range. The range of uint64 is cut off at the largest int64.
  int64_t lowest() const;
  int64_t highest() const;
  bool operator==(const OnnxType& other) const { return name == other.name; }
};

OnnxType onnx_type(int64_t number);
/// Returns the type that corresponds to the format exactly, without widening.
OnnxType onnx_type_of(const Format& format);
OnnxType onnx_bool();

/// Holds a tensor as a model file stores it.
struct StoredTensor {
  OnnxType type;
  Shape shape;
  TensorData values;
  std::string absence;  ///< If the model was shipped without the values, this says why they are missing.
};

}  // namespace tilesim
