#include "workloads/graph/graph.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilesim {
namespace {

Shape with_one_row(Shape shape) {
  if (shape.size() == 3) shape.insert(shape.begin() + 2, 1);
  return shape;
}

void link(Graph& graph, OperatorId index) {
  for (const ValueId id : graph.operators[index].operands) graph.values[id].users.push_back(index);
  for (const ValueId id : graph.operators[index].results) graph.values[id].producer = index;
}

void unlink(Value& value) {
  value.producer.reset();
  value.users.clear();
}

}  // namespace

ValueId Graph::add(Value value) {
  unlink(value);
  ids_by_name.emplace(value.name, values.size());
  values.push_back(std::move(value));
  return values.size() - 1;
}

ValueId Graph::add_unique(Value value) {
  value.name = unused_name(value.name);
  return add(std::move(value));
}

ValueId Graph::add_derived(Value value) {
  value.role = Role::constant;
  value.is_derived = true;
  return add_unique(std::move(value));
}

void Graph::add(Operator op) {
  operators.push_back(std::move(op));
  link(*this, operators.size() - 1);
}

void Graph::relink() {
  for (Value& value : values) unlink(value);
  for (OperatorId index = 0; index < operators.size(); ++index) link(*this, index);
}

void Graph::remove_unused(const std::vector<ValueId>& candidates) {
  std::vector<int64_t> uses = use_counts();
  std::vector<bool> is_candidate(values.size());
  for (const ValueId id : candidates) is_candidate[id] = true;
  const auto is_unused = [&](ValueId id) { return is_candidate[id] && uses[id] == 0; };
  std::vector<Operator> kept;
  for (auto op = operators.rbegin(); op != operators.rend(); ++op) {
    if (!std::all_of(op->results.begin(), op->results.end(), is_unused)) {
      kept.push_back(std::move(*op));
      continue;
    }
    for (const ValueId id : op->operands) is_candidate[id] = --uses[id] == 0;
  }
  operators.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  relink();
}

std::string Graph::unused_name(const std::string& wanted) const {
  std::string unused = wanted;
  for (int attempt = 2; ids_by_name.contains(unused); ++attempt) {
    unused = fmt::format("{}#{}", wanted, attempt);
  }
  return unused;
}

Shape Graph::image_shape(const Operator& op, ValueId id) const {
  return op.has_channels_last() ? permuted(type_of(id).shape, to_channels_first)
                                : with_one_row(type_of(id).shape);
}

Shape Graph::kernel_shape(const Operator& conv) const {
  return with_one_row(type_of(conv.operands[1]).shape);
}

std::vector<const Operator*> Graph::casts_before(ValueId id) const {
  std::vector<const Operator*> casts;
  for (const Operator* op = producer_of(id);
       op != nullptr && op->is<CastAttributes>() && !op->finds_scales();) {
    op = producer_of(casts.emplace_back(op)->operands.front());
  }
  std::reverse(casts.begin(), casts.end());
  return casts;
}

ValueId Graph::cast_origin(ValueId id) const {
  const std::vector<const Operator*> casts = casts_before(id);
  return casts.empty() ? id : casts.front()->operands.front();
}

std::vector<int64_t> Graph::use_counts() const {
  std::vector<int64_t> counts;
  for (const Value& value : values) counts.push_back(std::ssize(value.users));
  for (const ValueId id : outputs) {
    ++counts[id];
    for (const std::optional<ValueId>& table : values[id].storage.value_or(Storage()).tables.items) {
      if (table) ++counts[*table];
    }
  }
  return counts;
}

std::vector<ValueId> Graph::boundary_values() const {
  const std::vector<int64_t> uses = use_counts();
  std::vector<ValueId> ids;
  for (ValueId id = 0; id < values.size(); ++id) {
    const Value& value = values[id];
    const bool is_output = uses[id] > std::ssize(value.users);
    if (value.role == Role::result ? is_output : uses[id] > 0 || value.filter_of) ids.push_back(id);
  }
  return ids;
}

}  // namespace tilesim
