// Replaces operators of a graph with others.
#pragma once

#include <map>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The graph keeps its old operators, and their links, until commit().
class Rewriter {
 public:
  explicit Rewriter(Graph& graph) : graph_(graph) {}

  const Graph& graph() const { return graph_; }
  OperatorId id_of(const Operator& op) const { return &op - graph_.operators.data(); }

  /// What is added from now on takes the place of this operator, and is named after it.
  void replace(const Operator& op) { replaced_ = id_of(op); }
  ValueId add(std::string_view suffix, Meaning meaning, const std::vector<ValueId>& operands);
  ValueId add_constant(std::string_view suffix, const TensorType& type, const std::vector<double>& values);
  /// Adds a cast, unless the value has the format.
  ValueId in_format(const Format& format, ValueId id);
  /// Returns the value in this shape, which it may have had before a reshape.
  ValueId reshaped(std::string_view suffix, ValueId id, const Shape& shape);
  /// Adds the operator that gives the results of the replaced one, and has its name and its hints. It lists
  /// the other members as fused into it.
  Operator& finish(Meaning meaning, const std::vector<ValueId>& operands,
                   const std::vector<const Operator*>& members = {});

  /// Adds the replaced operator itself, after what was added for it.
  void keep() { replacements_[replaced_].push_back(graph_.operators[replaced_]); }
  /// Also removes the operators whose results only replaced ones used.
  void commit();

 private:
  Graph& graph_;
  OperatorId replaced_ = 0;
  std::map<OperatorId, std::vector<Operator>> replacements_;
};

/// Returns the value before any reshapes that lead to it.
ValueId before_reshapes(const Graph& graph, ValueId id);

}  // namespace tilesim
