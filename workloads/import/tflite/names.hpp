#pragma once

#include <cstdint>
#include <string>

namespace tilesim {

/// Returns a built-in operator's name, such as "CONV_2D" for code 3.
std::string tflite_operator_name(int32_t code);

}  // namespace tilesim
