#include "workloads/passes/composites/matcher.hpp"

#include <algorithm>
#include <cmath>

#include "workloads/graph/value_data.hpp"

namespace tilesim {

void Matcher::join(const Operator& op) {
  const auto place = std::lower_bound(members_.begin(), members_.end(), &op);
  if (place == members_.end() || *place != &op) members_.insert(place, &op);
}

const Operator* Matcher::made_by(ValueId id, std::string_view type) {
  const Operator* op = graph_->producer_of(id);
  const Format& format = *graph_->type_of(id).format;
  if (op == nullptr || op->type() != type || op->epilogue != Epilogue() || !format.is_float() ||
      format.is_narrow()) {
    return nullptr;
  }
  join(*op);
  return op;
}

std::optional<double> Matcher::scalar(ValueId id) const { return scalar_constant(graph_->values[id], seed_); }

std::optional<Matcher::WithScalar> Matcher::with_scalar(ValueId id, std::string_view type) {
  Matcher trial = *this;
  const Operator* op = trial.made_by(id, type);
  for (size_t side = 0; op != nullptr && side < (op->definition->linearity != Linearity::none ? 2 : 1);
       ++side) {
    const std::optional<double> number = scalar(op->operands[1 - side]);
    if (!number || graph_->type_of(op->operands[side]) != graph_->type_of(id)) continue;
    *this = trial;
    return WithScalar{op->operands[side], *number};
  }
  return std::nullopt;
}

std::optional<Matcher::WithScalar> Matcher::scaled(ValueId id) {
  if (const std::optional<WithScalar> quotient = with_scalar(id, "div")) {
    return WithScalar{quotient->tensor, 1 / quotient->number};
  }
  return with_scalar(id, "mul");
}

bool Matcher::is_closed() const {
  const Operator& last = *members_.back();
  const auto is_member = [&](OperatorId user) {
    return std::binary_search(members_.begin(), members_.end(), &graph_->operators[user]);
  };
  const auto has_given_scales = [](const Operator* op) { return op->given_scales[0] || op->given_scales[1]; };
  return std::none_of(members_.begin(), members_.end(), has_given_scales) &&
         std::all_of(members_.begin(), members_.end() - 1, [&](const Operator* op) {
           const Value& result = graph_->values[op->result()];
           return op->hints.unit == last.hints.unit &&
                  op->hints.precision.format == last.hints.precision.format && !result.memory &&
                  std::all_of(result.users.begin(), result.users.end(), is_member) &&
                  std::count(graph_->outputs.begin(), graph_->outputs.end(), op->result()) == 0;
         });
}

}  // namespace tilesim
