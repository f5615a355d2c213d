#pragma once

#include "workloads/import/onnx/file.hpp"

namespace tilesim {

/// Adds the inputs and the initializers, with the values of the `arguments`, each [NAME=]FILE. Open sizes are
/// those of the given values, and a first one may be `batch`.
void add_onnx_tensors(OnnxFile& file, const Names& arguments, std::optional<int64_t> batch,
                      const Location& where, Scope& scope, Graph& graph);

}  // namespace tilesim
