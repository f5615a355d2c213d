#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "isa/numerics/seeded.hpp"
#include "isa/numerics/tensor.hpp"
#include "workloads/graph/plan_choice.hpp"

namespace tilesim {

using ValueId = size_t;

enum class Role { input, constant, result };

struct Value {
  std::string name;
  TensorType type;
  Role role = Role::result;
  Location location;

  // For inputs and constants:
  std::optional<Tensor> data;  ///< Without it, the values are drawn from `distribution`.
  std::optional<Tensor>
      unconverted;  ///< What was given, if `data` is a conversion of it. It may be one number for all.
  Distribution distribution;
  bool has_init = false;  ///< The workload chose the distribution.
  int log2_scale = 0;     ///< Multiplies what is read or drawn, as it is converted to the tensor's format.
};

struct CastAttributes {
  const Format* to = nullptr;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;

  bool operator==(const CastAttributes&) const = default;
};

/// A convolution's attributes along its rows, or along its columns.
struct WindowAttributes {
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding_before = 0;
  int64_t padding_after = 0;
  int64_t output_padding = 0;

  bool operator==(const WindowAttributes&) const = default;
};

struct ConvAttributes {
  bool transposed = false;
  int64_t groups = 1;
  bool same_padding = false;  ///< Shape inference turns it into numbers.
  std::array<WindowAttributes, 2> window;

  bool operator==(const ConvAttributes&) const = default;
};

struct MatmulAttributes {
  bool operator==(const MatmulAttributes&) const = default;
};

struct Operator {
  std::string name;
  Location location;
  std::variant<CastAttributes, ConvAttributes, MatmulAttributes> attributes;
  std::vector<ValueId> inputs;
  ValueId result = 0;

  /// The log2 scale is a number, or a tensor, or absent.
  std::optional<int64_t> literal_scale;
  std::optional<ValueId> scale_tensor;

  // For matrix operators:
  const Format* partials = nullptr;  ///< Shape inference fills in the default.
  std::optional<PlanChoice> pinned_plan;

  bool is_cast() const { return std::holds_alternative<CastAttributes>(attributes); }
  std::string_view kind() const;

  /// The inputs, and then the scale tensor if there is one.
  std::vector<ValueId> operands() const;

  /// Throws an InputError that names the operator and its line.
  [[noreturn]] void refuse(const std::string& cause) const;
};

/// Operators are in the order in which they run.
struct Graph {
  std::string name;
  bool check_log2_scale = true;
  std::vector<Value> values;
  std::vector<Operator> operators;
  std::vector<ValueId> outputs;
  Names warnings;

  /// Infers the result's type, and adds the result under the operator's name.
  void append(Operator op);

  const TensorType& type_of(ValueId id) const { return values[id].type; }

  /// For each value, whether an operator reads it or it is an output.
  std::vector<bool> used_values() const;

  /// What passes between host and device: the inputs and constants that are used, and the outputs.
  std::vector<ValueId> boundary_values() const;

  /// For each value, whether it is a constant by default: it feeds only the second or third operands of
  /// matrix operators, directly or through casts.
  std::vector<bool> feeds_only_weights() const;
};

}  // namespace tilesim
