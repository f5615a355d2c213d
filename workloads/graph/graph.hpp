#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/numerics/seeded.hpp"
#include "isa/numerics/tensor.hpp"
#include "workloads/graph/attributes.hpp"
#include "workloads/graph/plan_choice.hpp"

namespace tilesim {

using ValueId = size_t;

enum class Role { input, constant, result };

/// Element i is multiplied by values[i / run % values.size()].
struct ChannelFactors {
  std::vector<double> values;
  size_t run = 1;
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
  std::optional<size_t> filter_of;
  /// Why a constant has no data, if its model came without them. Such a graph can only be timed.
  std::string absence;
  bool is_derived = false;  ///< The workload does not know of it.
};

/// "'x' is float16 [2, 3]"
std::string describe(const Value& value);

/// A cast that a matrix operator does to its result.
struct FusedCast {
  const Format* from = nullptr;
  CastAttributes attributes;
  std::optional<int64_t> log2_scale;
};

struct FusedOperator {
  std::string name;
  std::string_view kind;
};

/// How the log2 scales that are not given are chosen.
struct ScaleRule {
  enum class Method { largest, percentile, least_error };

  Method method = Method::largest;
  double percentile = 99.99;
  bool per_channel = false;  ///< For each output channel of constant weights.
};

inline constexpr std::array<std::string_view, 3> scale_method_names{"largest", "percentile", "least_error"};

/// The formats that an operator is converted to, and how its two factors get there if they are narrow.
struct Precision {
  const Format* format = nullptr;
  const Format* weight_format = nullptr;
  Rounding rounding = Rounding::nearest_even;
  ScaleRule rule;
  std::array<std::optional<int64_t>, 2> scales;
  Shape weight_scales;  ///< One for each output channel, or none. The second of `scales` is then their least.
};

inline constexpr std::array matrix_operand_names{"input", "weights"};

struct Operator {
  std::string name;
  Location location;
  Attributes attributes;
  std::vector<ValueId> inputs;
  ValueId result = 0;
  std::optional<ValueId> second_result;  ///< It has as many elements as the first.

  /// The log2 scale is a number, or a tensor, or absent.
  std::optional<int64_t> literal_scale;
  std::optional<ValueId> scale_tensor;

  ClampRange activation;
  std::optional<Quantization> quantization;  ///< Of the result, which is then int8.
  std::optional<Unit> unit;                  ///< If the workload names one.
  Precision precision;                       ///< Likewise; a conversion fills in the scales that it chose.
  std::vector<FusedOperator> fused;          ///< Those whose work it has taken over.

  // For matrix operators:
  const Format* partials = nullptr;  ///< Shape inference fills in the default.
  bool partials_are_given = false;
  std::optional<FusedCast> cast;  ///< It comes after the activation.
  std::optional<PlanChoice> pinned_plan;
  std::optional<BlockChoice> pinned_blocks;
  Shape channel_scales;  ///< Instead of the one log2 scale: one for each output channel.
  /// A constant that holds those. Or if it is quantized, [3, outputs]: the shift up, the multiplier and the
  /// shift down of each output channel.
  std::optional<ValueId> multipliers;
  /// A constant that Winograd's algorithm takes instead of the kernel.
  std::optional<ValueId> transformed_filter;
  /// The kind that messages name, if a driver made this as a part of another operator.
  std::string_view part_of;

  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(attributes) || ...);
  }
  /// To an MX format. Its elements need their neighbours, so it cannot be done wherever they lie.
  bool is_block_cast() const {
    return is<CastAttributes>() && std::get<CastAttributes>(attributes).to->is_microscaled();
  }
  /// Any other cast.
  bool is_cast() const { return is<CastAttributes>() && !is_block_cast(); }
  bool is_matrix() const { return family() == Family::matrix; }
  Family family() const;
  std::string_view kind() const;

  /// The inputs, and then the scale tensor or the multipliers if it has one of those.
  std::vector<ValueId> operands() const;
  std::vector<ValueId> results() const;

  /// Throws an InputError that names the operator and its line.
  [[noreturn]] void refuse(const std::string& cause) const;
};

bool has_channels_last(const Operator& op);
inline const std::vector<size_t> to_channels_first{0, 3, 1, 2};
inline const std::vector<size_t> to_channels_last{0, 2, 3, 1};

/// Operators are in the order in which they run.
struct Graph {
  std::string name;
  bool check_log2_scale = true;
  bool fuses = true;
  std::vector<Value> values;
  std::vector<Operator> operators;
  std::vector<ValueId> outputs;
  Names warnings;

  /// Infers the results' types, and adds the results. By default the first has the operator's name.
  void append(Operator op, const std::string& result_name = {});

  const TensorType& type_of(ValueId id) const { return values[id].type; }
  /// For the input or the result of a convolution or a pool: [batch, channels, rows, columns], however it
  /// lies. With three axes it is one row.
  Shape image_shape(const Operator& op, ValueId id) const;
  /// With four axes, likewise.
  Shape kernel_shape(const Operator& conv) const;
  /// As a matrix operator computes it, before a fused cast.
  const Format& format_before_cast(const Operator& op) const {
    return op.cast ? *op.cast->from : *type_of(op.result).format;
  }
  /// Adds a constant that the workload does not know of, under this name or one like it.
  ValueId add_derived(Value value);
  std::string unused_name(std::string wanted) const;
  /// The casts that lead to the value, from the first to the last.
  std::vector<const Operator*> casts_before(ValueId id) const;
  /// What the value is a cast of, through any number of casts, or else the value itself.
  ValueId cast_origin(ValueId id) const;

  /// For each value, whether an operator reads it or it is an output.
  std::vector<bool> used_values() const;
  /// For each value, how many operands it is, and once more if it is an output.
  std::vector<int64_t> use_counts() const;

  /// What passes between host and device: the inputs and constants that are used, and the outputs.
  std::vector<ValueId> boundary_values() const;

  /// For each value, whether it is a constant by default: it feeds only the second or third operands of
  /// matrix operators or the parameters of batch norms, directly or through casts.
  std::vector<bool> feeds_only_weights() const;
};

}  // namespace tilesim
