#include "workloads/graph/operator.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilesim {
namespace {

bool holds_scales(std::string_view name) {
  const auto is_among = [&](const PerTable<std::string_view>& names) {
    return std::count(names.items.begin(), names.items.end(), name) > 0;
  };
  return name == operand_name::log2_scale || name == operand_name::channel_scales ||
         name == operand_name::multipliers || name == operand_name::largest ||
         std::any_of(operand_name::tables.begin(), operand_name::tables.end(), is_among);
}

size_t parameter_index(const OpDefinition& definition, std::string_view name) {
  for (size_t index = 0; index < definition.parameters.size(); ++index) {
    if (definition.parameters[index].name == name) return index;
  }
  unreachable("the operator has the parameter");
}

}  // namespace

double Meaning::parameter(std::string_view name) const {
  return parameters[parameter_index(*definition, name)];
}

void Meaning::set_parameter(std::string_view name, double value) {
  parameters[parameter_index(*definition, name)] = value;
}

bool Meaning::has_channels_last() const {
  return (is<ConvAttributes>() && as<ConvAttributes>().channels_last) ||
         (is<PoolAttributes>() && as<PoolAttributes>().channels_last);
}

Operator::Operator(std::string own_name, Location where, Meaning meaning, const std::vector<ValueId>& ids)
    : Meaning(std::move(meaning)),
      name(std::move(own_name)),
      location(std::move(where)),
      operands(ids),
      operand_names(definition->operands) {
  operand_names.resize(ids.size(), definition->operands.back());
}

std::span<const ValueId> Operator::inputs() const {
  size_t count = operands.size();
  while (count > 0 && holds_scales(operand_names[count - 1])) --count;
  return std::span(operands).first(count);
}

std::optional<size_t> Operator::position_of(std::string_view operand) const {
  const auto found = std::find(operand_names.begin(), operand_names.end(), operand);
  return found != operand_names.end() ? std::optional(found - operand_names.begin()) : std::nullopt;
}

void Operator::set_operand(std::string_view operand, ValueId id) {
  const size_t position = position_of(operand).value_or(inputs().size());
  remove_operand(operand);
  operands.insert(operands.begin() + position, id);
  operand_names.insert(operand_names.begin() + position, operand);
}

void Operator::remove_operand(std::string_view operand) {
  if (const std::optional<size_t> position = position_of(operand)) {
    operands.erase(operands.begin() + *position);
    operand_names.erase(operand_names.begin() + *position);
  }
}

void Operator::refuse(const std::string& cause) const {
  throw InputError(
      location, fmt::format("{} '{}': {}", mapping.part_of.empty() ? type() : mapping.part_of, name, cause));
}

}  // namespace tilesim
