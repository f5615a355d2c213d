#pragma once

#include "workloads/import/onnx/proto/file.hpp"

namespace tilesim {

bool has_open_batch(const OnnxPort& input);

/// Adds the inputs and the initializers, with the values of the `arguments`, each [NAME=]FILE. Open sizes are
/// those of the given values, and a first one may be `batch`. If no batch is open, the inputs that `batch` is
/// for are left without values.
WidenedTypes add_onnx_tensors(OnnxFile& file, const Names& arguments, std::optional<int64_t> batch,
                              const Location& where, Scope& scope, Graph& graph);

}  // namespace tilesim
