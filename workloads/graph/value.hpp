#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/numerics/seeded.hpp"
#include "isa/numerics/tensor.hpp"
#include "support/error.hpp"

namespace tilesim {

using ValueId = size_t;
/// An operator is known by its position in the order of execution.
using OperatorId = size_t;

enum class Role { input, constant, result };

/// Element i is multiplied by values[i / run % values.size()].
struct ChannelFactors {
  std::vector<double> values;
  size_t run = 1;
};

/// A code q stands for scale * (q - zero_point).
struct Quantization {
  std::vector<float> scales;  ///< There is one scale, or one for each index along `axis`.
  int64_t zero_point = 0;
  size_t axis = 0;

  float scale(size_t index = 0) const { return scales[scales.size() > 1 ? index : 0]; }
  bool operator==(const Quantization&) const = default;
};

struct Value {
  std::string name;
  TensorType type;
  Role role = Role::result;
  Location location;

  std::optional<Quantization> quantization;

  // For inputs and constants:
  std::optional<Tensor> data;  ///< Without it, the values are drawn from `distribution`.
  /// What was given, if `data` is a conversion of it. It may be one number for all.
  std::optional<Tensor> unconverted;
  Distribution distribution;
  bool has_init = false;  ///< The workload chose the distribution.
  int log2_scale = 0;     ///< Multiplies what is read or drawn, as it is converted to the tensor's format.
  /// Instead of `data` and `distribution`: the tensor as the workload has it, which a pass has converted.
  std::shared_ptr<const Value> source;
  ChannelFactors factors;          ///< Those that were folded into the source's values.
  ChannelFactors channel_scaling;  ///< Powers of two on top of `log2_scale`, where each channel has its own.
  Rounding rounding = Rounding::nearest_even;  ///< Of the conversion from the source.
  BlockLayout blocks;                          ///< Likewise, to an MX format.

  /// It is not given but computed: the transformed filter of this operator.
  std::optional<OperatorId> filter_of;
  /// Why a constant has no data, if its model came without them. Such a graph can only be timed.
  std::string absence;
  bool is_derived = false;  ///< The workload does not know of it.

  // The graph keeps these up to date.
  std::optional<OperatorId> producer;
  std::vector<OperatorId> users;  ///< They ascend, with one entry for each operand that the value is.
};

/// "'x' is float16 [2, 3]"
inline std::string describe(const Value& value) { return "'" + value.name + "' is " + to_string(value.type); }

}  // namespace tilesim
