#pragma once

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
  std::optional<size_t>
      filter_of;  ///< It is not given but computed: the transformed filter of this operator.
};

/// "'x' is float16 [2, 3]"
std::string describe(const Value& value);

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

  // For matrix operators:
  const Format* partials = nullptr;  ///< Shape inference fills in the default.
  std::optional<PlanChoice> pinned_plan;
  std::optional<ValueId>
      transformed_filter;  ///< A constant that Winograd's algorithm takes instead of the kernel.
  std::string_view
      part_of;  ///< The kind that messages name, if a driver made this as a part of another operator.

  bool is_cast() const { return std::holds_alternative<CastAttributes>(attributes); }
  bool is_matrix() const {
    return std::holds_alternative<ConvAttributes>(attributes) ||
           std::holds_alternative<MatmulAttributes>(attributes);
  }
  std::string_view kind() const;

  /// The inputs, and then the scale tensor if there is one.
  std::vector<ValueId> operands() const;
  std::vector<ValueId> results() const;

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

  /// Infers the results' types, and adds the first result under the operator's name.
  void append(Operator op);

  const TensorType& type_of(ValueId id) const { return values[id].type; }
  /// The casts that lead to the value, from the first to the last.
  std::vector<const Operator*> casts_before(ValueId id) const;
  /// What the value is a cast of, through any number of casts, or else the value itself.
  ValueId cast_origin(ValueId id) const;

  /// For each value, whether an operator reads it or it is an output.
  std::vector<bool> used_values() const;

  /// What passes between host and device: the inputs and constants that are used, and the outputs.
  std::vector<ValueId> boundary_values() const;

  /// For each value, whether it is a constant by default: it feeds only the second or third operands of
  /// matrix operators, directly or through casts.
  std::vector<bool> feeds_only_weights() const;
};

}  // namespace tilesim
