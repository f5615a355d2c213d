#pragma once

#include "workloads/import/onnx/proto/file.hpp"

namespace tilesim {

bool has_open_batch(const OnnxPort& input);

/// Fixes the second axis of the inputs of integers where it is open, and every size that has the same symbol.
void set_tokens(std::vector<OnnxPort>& inputs, int64_t tokens);

/// Adds the inputs and the initializers, with values from the [NAME=]FILE `arguments`. Open (dynamic) sizes
/// come from those values, or from `batch` for a first axis. If `batch` is set but no input has an open
/// batch, the inputs that it will resize are left without values.
WidenedTypes add_onnx_tensors(OnnxFile& file, const Names& arguments, std::optional<int64_t> batch,
                              const Location& where, Scope& scope, Graph& graph);

}  // namespace tilesim
