#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/dispatch.hpp"
#include "workloads/graph/definition.hpp"
#include "workloads/graph/hints.hpp"
#include "workloads/graph/value.hpp"

namespace tilesim {

/// The bounds of a clamp are in real units, even for a quantized result.
struct ClampRange {
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();

  bool clamps() const { return std::isfinite(lowest) || std::isfinite(highest); }
  bool operator==(const ClampRange&) const = default;
};

struct FusedCast {
  const Format* from = nullptr;
  CastAttributes attributes;
  std::optional<int64_t> log2_scale;

  bool operator==(const FusedCast&) const = default;
};

/// A chain is elementwise operators that run as one expression. Each still rounds to its own format. The
/// sources are the operands of an elementwise operator, whose own body is the first link, or a contraction's
/// result and any residual.
struct Chain {
  struct Link {
    const OpDefinition* definition = nullptr;
    std::vector<double> parameters;
    ClampRange clamp;
    bool gives_integers = false;
    std::vector<ScalarOperand> arguments;  ///< Each is a source, an earlier link or a number.

    bool operator==(const Link&) const = default;
  };

  std::vector<Link> links;  ///< The float64 evaluation follows these, and the device the expression.
  Expression expression;
  bool starts_with_residual = false;  ///< A contraction's result is then the second source.

  bool operator==(const Chain&) const = default;
};

/// The epilogue is what happens to each element on its way to the result, in this order. A contraction adds
/// its bias after the scales.
struct Epilogue {
  std::optional<int64_t> log2_scale;  ///< The operator may have an operand that holds this instead.
  Shape channel_scales;               ///< Unless this is empty, each output channel has its own log2 scale.
  std::optional<Quantization> quantization;  ///< The result is int8 if it is quantized.
  ClampRange clamp;
  std::optional<Chain> chain;
  std::optional<FusedCast> cast;
  const Format* format =
      nullptr;  ///< If set, a contraction rounds to this before the chain, whatever its operands.

  bool operator==(const Epilogue&) const = default;
};

/// A model gives the scales of this operand of a contraction. They are further operands, one entry a block.
struct GivenScales {
  BlockShape block;
  int64_t zero_point = 0;  ///< Only the input has this, in the place of a table of equal ones.

  bool operator==(const GivenScales&) const = default;
};

/// The meaning is what an operator computes from its operands, on any hardware.
struct Meaning {
  const OpDefinition* definition = nullptr;
  Attributes attributes;
  std::vector<double> parameters;  ///< The parameters are in the order of the definition.
  Epilogue epilogue;
  std::array<std::optional<GivenScales>, 2> given_scales;

  std::string_view type() const { return definition->name; }
  double parameter(std::string_view name) const;
  void set_parameter(std::string_view name, double value);

  /// Returns the attributes of this kind, or of this case of a contraction or a reindexing, or else null.
  template <class Wanted>
  const Wanted* find() const {
    if constexpr (OneOf<Wanted, ConvAttributes, MatmulAttributes>) {
      return std::get_if<Wanted>(find<ContractionAttributes>());
    } else if constexpr (OneOf<Wanted, PadAttributes, SliceAttributes, TransposeAttributes, ConcatAttributes,
                               ReshapeAttributes>) {
      return std::get_if<Wanted>(find<ReindexAttributes>());
    } else {
      return std::get_if<Wanted>(&attributes);
    }
  }

  template <class Wanted>
  const Wanted& as() const {
    ensure(is<Wanted>(), "the operator is of the kind that is asked for");
    return *find<Wanted>();
  }

  template <class Wanted>
  Wanted& as() {
    return const_cast<Wanted&>(std::as_const(*this).as<Wanted>());
  }

  template <class... Wanted>
  bool is() const {
    return ((find<Wanted>() != nullptr) || ...);
  }

  bool is_contraction() const { return is<ContractionAttributes>(); }
  bool is_forward_conv() const { return is<ConvAttributes>() && !as<ConvAttributes>().transposed; }
  /// A cast to or from a tensor in parts needs each element's neighbours, so it does not work in every
  /// layout.
  bool is_block_cast() const { return is<CastAttributes>() && as<CastAttributes>().blocks; }
  bool finds_scales() const { return is<CastAttributes>() && as<CastAttributes>().to->is_scaled(); }
  bool is_element_cast() const { return is<CastAttributes>() && !is_block_cast(); }
  bool has_channels_last() const;

  bool operator==(const Meaning&) const = default;
};

struct FusedOperator {
  std::string name;
  std::string_view type;
};

/// The mapping is what the compiler has decided about an operator.
struct Mapping {
  std::vector<FusedOperator> fused;  ///< These operators were fused into this one.
  const Format* partials = nullptr;
  std::optional<Algorithm> algorithm;
  /// Winograd's algorithm reads this constant instead of the weights.
  std::optional<ValueId> transformed_filter;
  /// If a driver made this operator as part of another, messages name the other operator's type.
  std::string_view part_of;
};

/// Passes and drivers look up operands by these names.
namespace operand_name {
inline constexpr std::string_view bias = "bias";
/// A contraction's chain reads this tensor, which has the shape of the result.
inline constexpr std::string_view residual = "residual";
// The rest are no data, and follow the operands that are.
/// The first operand has the first tables, and a contraction's weights the second.
inline constexpr std::array<PerTable<std::string_view>, 2> tables{
    {{{"input_scales", "input_zero_points", "input_tensor_scale"}},
     {{"weight_scales", "weight_zero_points", "weight_tensor_scale"}}}};
/// A cast reads its operand's largest magnitude here, if a scale is for the whole tensor.
inline constexpr std::string_view largest = "largest";
// An operator has at most one of the next three.
inline constexpr std::string_view log2_scale = "log2_scale";
inline constexpr std::string_view channel_scales = "channel_scales";
/// The shape is [3, channels]: each quantized output channel's left shift, multiplier and right shift.
inline constexpr std::string_view multipliers = "multipliers";
}  // namespace operand_name

struct Operator : Meaning {
  std::string name;
  Location location;
  std::vector<ValueId> operands;
  std::vector<std::string_view> operand_names;
  std::vector<ValueId> results;
  Hints hints;
  Mapping mapping;

  /// The operands take the definition's names, in order.
  Operator(std::string own_name, Location where, Meaning meaning, const std::vector<ValueId>& ids);

  ValueId result() const { return results.front(); }
  /// Returns the data operands, which are all but the scales and the zero points.
  std::span<const ValueId> inputs() const;
  /// Returns the results without their tables.
  std::span<const ValueId> outputs() const {
    return std::span(results).first(1 + definition->further_results.size());
  }
  std::optional<size_t> position_of(std::string_view operand) const;
  bool has(std::string_view operand) const { return position_of(operand).has_value(); }
  ValueId operand(std::string_view wanted) const { return operands[position_of(wanted).value()]; }
  /// Adds the operand, or replaces the one of that name.
  void set_operand(std::string_view operand, ValueId id);
  void remove_operand(std::string_view operand);

  Algorithm algorithm() const { return mapping.algorithm.value_or(hints.algorithm); }

  /// Throws an InputError that names the operator and its line.
  [[noreturn]] void refuse(const std::string& cause) const;
};

}  // namespace tilesim
