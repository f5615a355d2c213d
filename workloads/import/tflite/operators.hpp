#pragma once

#include "workloads/import/tflite/tensors.hpp"

namespace tilesim {

bool is_supported_tflite_operator(std::string_view name);
/// Returns the TFLite operators that become this row of the operator table.
Names tflite_operators_for(std::string_view op);

/// Appends the operator to the graph, or folds it into a constant.
void read_tflite_operator(const tflite::Operator& source, std::string_view name, TfliteTensors& tensors,
                          Graph& graph);

/// TFLite's converter emits shape arithmetic for a model whose batch size is left open.
bool is_shape_arithmetic(const tflite::Operator& source, std::string_view name, const TfliteTensors& tensors);
/// Makes the operator's result a constant.
void fold_shape_arithmetic(const tflite::Operator& source, std::string_view name, TfliteTensors& tensors);

}  // namespace tilesim
