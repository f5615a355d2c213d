#pragma once

#include <cstdint>
#include <string>

namespace tilesim {

/// "CONV_2D" for 3.
std::string tflite_operator_name(int32_t code);

}  // namespace tilesim
