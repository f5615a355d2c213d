#pragma once
// Reads the tensors of a Hugging Face folder, from one safetensors file or from the shards of an index.

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "isa/numerics/tensor.hpp"
#include "support/mapped_file.hpp"

namespace tilesim {

struct CheckpointTensor {
  Location location;
  std::string dtype;
  TensorType type;  ///< The format is null unless the tensor is of float32, float16 or bfloat16.
  std::string_view bytes;
  std::shared_ptr<const MappedFile> file;

  Tensor read() const;
};

using Checkpoint = std::map<std::string, CheckpointTensor>;

/// Returns no tensors if the folder has neither `model.safetensors` nor an index.
Checkpoint read_checkpoint(const std::filesystem::path& folder);

}  // namespace tilesim
