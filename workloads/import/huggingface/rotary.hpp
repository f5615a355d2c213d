#pragma once
// Reads a config's rotary embedding, in its older or its newer spelling.

#include <functional>
#include <vector>

#include "workloads/import/huggingface/config_keys.hpp"

namespace tilesim {

/// At position p, features i and i + size / 2 of a head turn by the angle p * frequencies[i].
struct Rotation {
  std::vector<double> frequencies;
  double amplitude = 1;  ///< This multiplies the sines and the cosines.
  bool operator==(const Rotation&) const = default;
};

/// Some scalings depend on the length of the whole sequence.
using Rotary = std::function<Rotation(int64_t length)>;

/// `positions` is the longest sequence that the model is meant for.
Rotary read_rotary(ConfigKeys& config, int64_t head_size, int64_t positions);

}  // namespace tilesim
