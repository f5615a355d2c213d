#pragma once

#include <cstdint>
#include <string_view>

#include "isa/numerics/tensor.hpp"

namespace tilesim {

struct Distribution {
  enum class Kind { uniform, normal, constant, linspace };

  Kind kind = Kind::uniform;
  double offset = 0;  ///< The offset is the range's lower end, the mean, or the constant.
  double spread = 1;  ///< The spread is the range's width, or the standard deviation.

  bool is_random() const { return kind == Kind::uniform || kind == Kind::normal; }
};

/// Element i depends only on the seed, the name and i, so other tensors and the thread count change nothing.
/// Values are drawn in float32 and multiplied by 2^log2_scale; they saturate, and integers round down.
Tensor seeded_tensor(const TensorType& type, const Distribution& distribution, uint64_t seed,
                     std::string_view name, int log2_scale = 0);

}  // namespace tilesim
