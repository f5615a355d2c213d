#pragma once

#include "workloads/import/tflite/tensors.hpp"

namespace tilesim {

bool is_supported_tflite_operator(std::string_view name);

/// Appends the operator to the graph, or folds it into a constant.
void read_tflite_operator(const tflite::Operator& source, std::string_view name, TfliteTensors& tensors,
                          Graph& graph);

}  // namespace tilesim
