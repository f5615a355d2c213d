#include "workloads/import/onnx/types.hpp"

#include <array>

namespace tilesim {

OnnxType onnx_type(int64_t number) {
  using namespace formats;
  // In the order of their numbers.
  constexpr std::array<OnnxType, 25> types{{{"undefined"},
                                            {"float32", &float32, 4},
                                            {"uint8", &int16, 1},
                                            {"int8", &int8, 1},
                                            {"uint16", &int32, 2},
                                            {"int16", &int16, 2},
                                            {"int32", &int32, 4},
                                            {"int64", &int64, 8},
                                            {"string"},
                                            {"bool", &int8, 1},
                                            {"float16", &float16, 2},
                                            {"float64", &float64, 8},
                                            {"uint32", &int64, 4},
                                            {"uint64", &int64, 8},
                                            {"complex64"},
                                            {"complex128"},
                                            {"bfloat16", &bfloat16, 2},
                                            {"float8_e4m3fn", &float8_e4m3fn, 1},
                                            {"float8_e4m3fnuz", &float8_143, 1},
                                            {"float8_e5m2", &float8_e5m2, 1},
                                            {"float8_e5m2fnuz", &float8_152, 1},
                                            {"uint4"},
                                            {"int4"},
                                            {"float4_e2m1"},
                                            {"float8_e8m0"}}};
  return number >= 0 && number < std::ssize(types) ? types.at(number) : OnnxType{"of an unknown type"};
}

}  // namespace tilesim
