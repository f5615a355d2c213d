#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "support/text.hpp"
#include "workloads/graph/operator.hpp"

namespace tilesim {

inline const std::vector<size_t> to_channels_first{0, 3, 1, 2};
inline const std::vector<size_t> to_channels_last{0, 2, 3, 1};

class Decoder;

struct Graph {
  std::string name;
  bool check_log2_scale = true;
  bool fuses = true;
  bool is_exported = false;  ///< An exporter wrote the operators, and may have taken an attention apart.
  /// Version 1 merged no operators into chains or composites, widened no masks, and stored no tensor in
  /// parts. Its programs need this.
  bool is_as_in_version_1 = false;
  std::optional<Memory> constants_memory;  ///< The constants that name no memory of their own go here.
  /// The graph of a language model has its decoder, which also builds the steps of a generation.
  std::shared_ptr<const Decoder> decoder;
  Names warnings;
  std::vector<Value> values;
  std::vector<Operator> operators;  ///< The operators are in execution order.
  std::vector<ValueId> outputs;
  std::unordered_map<std::string, ValueId> ids_by_name;

  ValueId add(Value value);
  /// Adds the value, and gives its name a suffix if that name is taken.
  ValueId add_unique(Value value);
  /// Adds a constant that is not part of the workload, as add_unique() does.
  ValueId add_derived(Value value);
  /// The operator's results must be in the graph already.
  void add(Operator op);
  /// Recomputes each value's producer and users. Call it after changing or removing operators.
  void relink();
  /// Removes the operators that compute only these values, if nothing uses them, and then what only those
  /// used.
  void remove_unused(const std::vector<ValueId>& candidates);

  std::string unused_name(const std::string& wanted) const;

  const TensorType& type_of(ValueId id) const { return values[id].type; }
  TensorType stored_type_of(ValueId id) const { return stored_type(values[id]); }
  bool is_constant(ValueId id) const { return values[id].role == Role::constant; }
  /// Returns null for an input or a constant.
  const Operator* producer_of(ValueId id) const {
    return values[id].producer ? &operators[*values[id].producer] : nullptr;
  }
  /// Returns [batch, channels, rows, columns] for the input or the result of a convolution or a pool,
  /// whatever the order of its axes. A tensor with three axes has one row.
  Shape image_shape(const Operator& op, ValueId id) const;
  /// Returns the shape of a convolution's weights with four axes. Weights with three axes have one row.
  Shape kernel_shape(const Operator& conv) const;

  /// Returns the casts that lead to the value, from the first to the last. None is to a scaled format.
  std::vector<const Operator*> casts_before(ValueId id) const;
  /// Returns the input of the first of those casts, or else the value itself.
  ValueId cast_origin(ValueId id) const;
  /// Returns how often each value is used as an operand, plus one if it is an output or part of one.
  std::vector<int64_t> use_counts() const;
  /// Returns the values that pass between host and device: the used inputs and constants, and the outputs.
  std::vector<ValueId> boundary_values() const;
};

/// Returns a line for each value that is used and each operator, for a person to read.
std::string to_text(const Graph& graph);

}  // namespace tilesim
