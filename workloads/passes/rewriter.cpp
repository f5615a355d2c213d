#include "workloads/passes/rewriter.hpp"

#include <fmt/format.h>

#include "workloads/ops/attention.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/passes/conversion.hpp"

namespace tilesim {
namespace {

const Operator* reshape_before(const Graph& graph, ValueId id) {
  const Operator* producer = graph.producer_of(id);
  return producer != nullptr && producer->is<ReshapeAttributes>() ? producer : nullptr;
}

}  // namespace

ValueId before_reshapes(const Graph& graph, ValueId id) {
  while (const Operator* reshape = reshape_before(graph, id)) id = reshape->operands.front();
  return id;
}

ValueId Rewriter::add(std::string_view suffix, Meaning meaning, const std::vector<ValueId>& operands) {
  const Operator& old = graph_.operators[replaced_];
  Operator op(graph_.unused_name(fmt::format("{}.{}", old.name, suffix)), old.location, std::move(meaning),
              operands);
  op.hints.unit = old.hints.unit == Unit::array && !op.is_contraction() ? Unit::host : old.hints.unit;
  op.hints.precision = of_activations(old.hints.precision);
  if (is_attention(old) && op.is_contraction()) op.hints.partials = old.hints.partials;
  op.results = {graph_.add({op.name, infer_results(graph_, op).front(), Role::result, op.location})};
  return replacements_[replaced_].emplace_back(std::move(op)).result();
}

ValueId Rewriter::add_constant(std::string_view suffix, const TensorType& type,
                               const std::vector<double>& values) {
  const Operator& old = graph_.operators[replaced_];
  return graph_.add_derived({.name = fmt::format("{}.{}", old.name, suffix),
                             .type = type,
                             .location = old.location,
                             .data = tensor_of(type, values)});
}

ValueId Rewriter::in_format(const Format& format, ValueId id) {
  return graph_.type_of(id).format == &format ? id
                                              : add(format.name, meaning_of(CastAttributes{&format}), {id});
}

ValueId Rewriter::reshaped(std::string_view suffix, ValueId id, const Shape& shape) {
  ValueId earlier = id;
  while (const Operator* reshape = reshape_before(graph_, earlier)) {
    earlier = reshape->operands.front();
    if (graph_.type_of(earlier).shape == shape) id = earlier;
  }
  return graph_.type_of(id).shape == shape ? id
                                           : add(suffix, meaning_of(ReshapeAttributes{shape}), {earlier});
}

Operator& Rewriter::finish(Meaning meaning, const std::vector<ValueId>& operands,
                           const std::vector<const Operator*>& members) {
  const Operator& old = graph_.operators[replaced_];
  Operator& op = replacements_[replaced_].emplace_back(old.name, old.location, std::move(meaning), operands);
  op.results = old.results;
  op.hints = old.hints;
  if (op.definition != old.definition) op.hints.partials = nullptr;
  for (const Operator* member : members) {
    if (member != &old) op.mapping.fused.push_back({member->name, member->type()});
    op.mapping.fused.insert(op.mapping.fused.end(), member->mapping.fused.begin(),
                            member->mapping.fused.end());
  }
  return op;
}

void Rewriter::commit() {
  if (replacements_.empty()) return;
  std::vector<ValueId> freed;
  std::vector<Operator> operators;
  for (OperatorId index = 0; index < graph_.operators.size(); ++index) {
    Operator& old = graph_.operators[index];
    const auto found = replacements_.find(index);
    if (found == replacements_.end()) {
      operators.push_back(std::move(old));
      continue;
    }
    freed.insert(freed.end(), old.operands.begin(), old.operands.end());
    std::move(found->second.begin(), found->second.end(), std::back_inserter(operators));
  }
  replacements_.clear();
  graph_.operators = std::move(operators);
  graph_.relink();
  graph_.remove_unused(freed);
}

}  // namespace tilesim
