// Helps to find the operators that a composite has been taken apart into.
#pragma once

#include "workloads/passes/rewriter.hpp"

namespace tilesim {

using Members = std::vector<const Operator*>;

/// A matcher collects the operators that it has passed. A copy of one can try an alternative.
class Matcher {
 public:
  Matcher(const Graph& graph, uint64_t seed) : graph_(&graph), seed_(seed) {}

  const Graph& graph() const { return *graph_; }
  /// The members are in the order of the graph, without repeats.
  const Members& members() const { return members_; }
  void join(const Operator& op);

  /// Returns the value's producer if that is the named operator on floats, and makes it a member.
  const Operator* made_by(ValueId id, std::string_view type);
  std::optional<double> scalar(ValueId id) const;

  struct WithScalar {
    ValueId tensor;
    double number;
  };
  /// Matches the named operator on a tensor and one number. Only a sum and a product may have the number
  /// first.
  std::optional<WithScalar> with_scalar(ValueId id, std::string_view type);
  /// Matches a product with a number, or a quotient by one, and returns the factor.
  std::optional<WithScalar> scaled(ValueId id);

  /// Returns whether one operator can take the place of the members: only the last one's result is seen
  /// outside them, and the user has not asked for anything that sets them apart.
  bool is_closed() const;

 private:
  const Graph* graph_;
  uint64_t seed_;
  Members members_;
};

void recognise_activations(Rewriter& rewriter, uint64_t seed);
void recognise_norms(Rewriter& rewriter, uint64_t seed);
void recognise_attentions(Rewriter& rewriter, uint64_t seed);

}  // namespace tilesim
