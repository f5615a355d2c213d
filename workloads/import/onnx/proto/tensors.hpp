#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "workloads/import/onnx/types.hpp"

namespace tilesim {

/// Returns the tensor's type and shape, without its values.
StoredTensor describe_tensor(const onnx::TensorProto& source, const std::filesystem::path& model);

/// Also gives the values, from the model or from a file beside it. The result has no values if the file lacks
/// them, or if their type has no format.
StoredTensor load_tensor(const onnx::TensorProto& source, const std::filesystem::path& model);

}  // namespace tilesim
