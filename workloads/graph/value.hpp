#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/numerics/scaled/blocks.hpp"
#include "isa/numerics/scaled/tables.hpp"
#include "isa/numerics/seeded.hpp"
#include "isa/numerics/tensor.hpp"
#include "support/error.hpp"
#include "workloads/graph/tensor_data.hpp"

namespace tilesim {

using ValueId = size_t;
/// An operator is identified by its position in execution order.
using OperatorId = size_t;

enum class Role { input, constant, result };

enum class Memory { sram, dram };
inline constexpr std::array<std::string_view, 2> memory_names{"sram", "dram"};

/// Element i of a tensor is multiplied by values[i / run % values.size()].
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

/// The device keeps such a tensor in parts: its codes as bytes, packed along the summed axis, and any tables.
struct Storage {
  PerTable<std::optional<ValueId>> tables;
};

/// Says that a model has computed a tensor as (codes - zero_points) * (scales * tensor_scale).
struct Dequantization {
  ValueId codes = 0;
  const Format* element = nullptr;  ///< This holds every code, once `offset` is subtracted from it.
  int64_t offset = 0;
  /// An entry of the tables serves so many indices along each axis. `whole_axis` holds for any batch.
  Shape block;
  static constexpr int64_t whole_axis = INT64_MAX;
  Tensor scales;
  Tensor zero_points;  ///< These are int8, less the offset, and in the shape of the scales.
  std::optional<Tensor> tensor_scale;
  std::string absence;  ///< If this is not empty, the model came without these values.
};

struct Value {
  std::string name;
  TensorType type;
  Role role = Role::result;
  Location location;

  std::optional<Quantization> quantization;
  std::optional<Memory> memory;  ///< The workload wants the value here. Otherwise the compiler chooses.

  // The fields from here to `is_derived` concern inputs and constants.
  TensorData data;  ///< If this is empty, the values are drawn from `distribution`.
  /// If `data` was converted, this keeps the given values. One number may stand for all elements.
  TensorData unconverted;
  Distribution distribution;
  bool has_init = false;  ///< The workload chose the distribution.
  int log2_scale = 0;     ///< Given or drawn values are scaled by 2^log2_scale as they are converted.
  /// If a pass changed the tensor, this is the workload's original. It replaces `data` and `distribution`.
  std::shared_ptr<const Value> source;
  ChannelFactors factors;          ///< Fusion multiplies the source's values by these factors.
  ChannelFactors channel_scaling;  ///< Per-channel scales apply these powers of two on top of `log2_scale`.
  Rounding rounding = Rounding::nearest_even;  ///< The conversion from the source rounds in this way.
  BlockLayout blocks;                          ///< Any scaled or packed tensor has blocks, even a result.

  /// If set, the value is the transformed filter of this operator, and is computed instead of given.
  std::optional<OperatorId> filter_of;
  /// If a model came without this constant's data, this says why. Such a graph can only be timed.
  std::string absence;
  bool is_derived = false;  ///< A pass added the value, so it is not part of the workload.
  /// State lasts from run to run as a constant does, but it starts as zeros, and an update changes it.
  bool is_state = false;

  std::optional<Storage> storage;
  bool is_table = false;  ///< The value is a part of another one, and is written and read with that.
  std::shared_ptr<const Dequantization> dequantization;

  // The graph keeps the producer and the users up to date.
  std::optional<OperatorId> producer;
  std::vector<OperatorId> users;  ///< The users ascend. An operator appears once for each use as an operand.
};

inline bool is_seeded(const Value& value) {
  return !value.data && !value.source && value.distribution.is_random();
}

/// Returns the type of what the device's memories hold, which is what layouts and transfers go by.
inline TensorType stored_type(const Value& value) {
  return value.storage ? TensorType{&formats::int8, value.blocks.packed_shape(value.type.format->bits)}
                       : value.type;
}

/// Returns text for a message, such as "'x' is float16 [2, 3]".
inline std::string describe(const Value& value) { return "'" + value.name + "' is " + to_string(value.type); }

}  // namespace tilesim
