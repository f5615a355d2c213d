#include "sim/bindings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "isa/numerics/npy.hpp"
#include "workloads/graph/inputs.hpp"

namespace tilesim {
namespace {

/// Names and paths may both hold '=', so the argument is matched against the names that there are.
std::optional<FileBinding> named_binding(const Graph& graph, const std::vector<ValueId>& nameable,
                                         const std::string& argument, const Location& where) {
  Names names;
  for (const ValueId id : nameable) {
    const std::string& name = names.emplace_back(graph.values[id].name);
    if (argument.starts_with(name + "=")) return FileBinding{id, argument.substr(name.size() + 1)};
  }
  const size_t equals = argument.find('=');
  if (std::error_code error; equals == std::string::npos || std::filesystem::exists(argument, error)) {
    return std::nullopt;
  }
  throw InputError(where, unknown_name_message("name", argument.substr(0, equals), names));
}

std::vector<FileBinding> bind_files(const Graph& graph, const std::vector<ValueId>& nameable,
                                    std::vector<ValueId> in_order, const Names& arguments,
                                    std::string_view flag) {
  std::vector<FileBinding> bindings;
  Names unnamed;
  for (const std::string& argument : arguments) {
    const Location where{fmt::format("{} {}", flag, argument)};
    const std::optional<FileBinding> binding = named_binding(graph, nameable, argument, where);
    if (!binding) {
      unnamed.push_back(argument);
      continue;
    }
    if (std::any_of(bindings.begin(), bindings.end(),
                    [&](const FileBinding& other) { return other.value == binding->value; })) {
      throw InputError(where, fmt::format("'{}' is given twice", graph.values[binding->value].name));
    }
    std::erase(in_order, binding->value);
    bindings.push_back(*binding);
  }
  for (size_t index = 0; index < unnamed.size(); ++index) {
    if (index == in_order.size()) {
      throw InputError({fmt::format("{} {}", flag, unnamed[index])},
                       "the workload has no tensor left for this file");
    }
    bindings.push_back({in_order[index], unnamed[index]});
  }
  return bindings;
}

}  // namespace

void bind_inputs(Graph& graph, const Names& arguments) {
  std::vector<ValueId> tensors;
  std::vector<ValueId> inputs;
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    if (graph.values[id].role != Role::result) tensors.push_back(id);
    if (graph.values[id].role == Role::input) inputs.push_back(id);
  }
  for (const FileBinding& binding : bind_files(graph, tensors, inputs, arguments, "--input")) {
    set_data(graph.values[binding.value], read_npy(binding.file), {binding.file}, graph.warnings);
  }
}

std::vector<FileBinding> bind_outputs(const Graph& graph, const Names& arguments) {
  return bind_files(graph, graph.outputs, graph.outputs, arguments, "--expect");
}

}  // namespace tilesim
