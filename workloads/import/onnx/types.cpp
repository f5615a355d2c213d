#include "workloads/import/onnx/types.hpp"

#include <array>
#include <limits>

namespace tilesim {
namespace {

using namespace formats;
using enum OnnxType::Kind;

/// The table is indexed by ONNX's type numbers.
constexpr std::array<OnnxType, 29> onnx_types{{{"undefined"},
                                               {"float32", &float32, 32},
                                               {"uint8", &int16, 8, unsigned_integer},
                                               {"int8", &int8, 8, signed_integer},
                                               {"uint16", &int32, 16, unsigned_integer},
                                               {"int16", &int16, 16, signed_integer},
                                               {"int32", &int32, 32, signed_integer},
                                               {"int64", &int64, 64, signed_integer},
                                               {"string"},
                                               {"bool", &int8, 8, boolean},
                                               {"float16", &float16, 16},
                                               {"float64", &float64, 64},
                                               {"uint32", &int64, 32, unsigned_integer},
                                               {"uint64", &int64, 64, unsigned_integer},
                                               {"complex64"},
                                               {"complex128"},
                                               {"bfloat16", &bfloat16, 16},
                                               {"float8_e4m3fn", &float8_e4m3fn, 8},
                                               {"float8_e4m3fnuz", &float8_143, 8},
                                               {"float8_e5m2", &float8_e5m2, 8},
                                               {"float8_e5m2fnuz", &float8_152, 8},
                                               {"uint4", &int8, 4, unsigned_integer},
                                               {"int4", &int8, 4, signed_integer},
                                               {"float4_e2m1", &float4_e2m1fn, 4},
                                               {"float8_e8m0", &float32, 8, power_of_two},
                                               {"uint2", &int8, 2, unsigned_integer},
                                               {"int2", &int8, 2, signed_integer},
                                               {"float6_e2m3", &float6_e2m3fn, 6},
                                               {"float6_e3m2", &float6_e3m2fn, 6}}};

}  // namespace

int64_t OnnxType::lowest() const { return kind == signed_integer ? -highest() - 1 : 0; }

int64_t OnnxType::highest() const {
  if (kind == boolean) return 1;
  const int magnitude_bits = kind == signed_integer ? bits - 1 : std::min(bits, 63);
  return std::numeric_limits<int64_t>::max() >> (63 - magnitude_bits);
}

OnnxType onnx_type(int64_t number) {
  return number >= 0 && number < std::ssize(onnx_types) ? onnx_types.at(number)
                                                        : OnnxType{"of an unknown type"};
}

OnnxType onnx_type_of(const Format& format) {
  for (const OnnxType& type : onnx_types) {
    if (type.format == &format && !type.is_widened()) return type;
  }
  return {format.name, &format, format.bits};
}

OnnxType onnx_bool() { return onnx_type(9); }

}  // namespace tilesim
