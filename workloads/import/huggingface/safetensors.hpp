#pragma once
// Reads the tensors of a Hugging Face folder, from one safetensors file or from the shards of an index.

#include <filesystem>
#include <map>
#include <string>

#include "workloads/graph/tensor_data.hpp"

namespace tilesim {

struct CheckpointTensor {
  Location location;
  std::string dtype;
  TensorType type;  ///< The format is null unless the tensor is of float32, float16 or bfloat16.
  TensorData data;
};

using Checkpoint = std::map<std::string, CheckpointTensor>;

/// Returns no tensors if the folder has neither `model.safetensors` nor an index.
Checkpoint read_checkpoint(const std::filesystem::path& folder);

}  // namespace tilesim
