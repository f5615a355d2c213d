// Evaluates the shape arithmetic that TFLite's converter emits for a model whose batch size is left open.
#pragma once

#include "workloads/import/tflite/tensors.hpp"

namespace tilesim {

bool is_shape_arithmetic(const tflite::Operator& source, std::string_view name, const TfliteTensors& tensors);
/// Makes the operator's result a constant.
void fold_shape_arithmetic(const tflite::Operator& source, std::string_view name, TfliteTensors& tensors);

}  // namespace tilesim
