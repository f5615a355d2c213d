#include "workloads/import/bindings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "isa/io/npy.hpp"
#include "workloads/graph/value_data.hpp"

namespace tilesim {
namespace {

/// Names and paths may both contain '=', so the argument is matched against the existing names.
std::optional<FileBinding> named_binding(Names names, const std::string& argument, const Location& where) {
  for (size_t index = 0; index < names.size(); ++index) {
    if (!names[index].empty() && argument.starts_with(names[index] + "=")) {
      return FileBinding{index, argument.substr(names[index].size() + 1)};
    }
  }
  std::erase(names, "");
  const size_t equals = argument.find('=');
  if (std::error_code error; equals == std::string::npos || std::filesystem::exists(argument, error)) {
    return std::nullopt;
  }
  throw InputError(where, unknown_name_message("name", argument.substr(0, equals), names));
}

}  // namespace

std::vector<FileBinding> bind_files(const Names& names, std::vector<size_t> in_order, const Names& arguments,
                                    std::string_view flag) {
  std::vector<FileBinding> bindings;
  Names unnamed;
  for (const std::string& argument : arguments) {
    const Location where{fmt::format("{} {}", flag, argument)};
    const std::optional<FileBinding> binding = named_binding(names, argument, where);
    if (!binding) {
      unnamed.push_back(argument);
      continue;
    }
    if (std::any_of(bindings.begin(), bindings.end(),
                    [&](const FileBinding& other) { return other.index == binding->index; })) {
      throw InputError(where, fmt::format("'{}' is given twice", names[binding->index]));
    }
    std::erase(in_order, binding->index);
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

void bind_inputs(Graph& graph, const Names& arguments) {
  Names names;
  std::vector<ValueId> inputs;
  for (const Value& value : graph.values) {
    if (value.role == Role::input) inputs.push_back(names.size());
    names.push_back(value.role != Role::result ? value.name : "");
  }
  for (const FileBinding& binding : bind_files(names, inputs, arguments, "--input")) {
    Value& value = graph.values[binding.index];
    set_data(value, read_npy_for(binding.file, value.type.format, graph.warnings), {binding.file},
             graph.warnings);
  }
}

std::vector<FileBinding> bind_outputs(const Graph& graph, const Names& arguments) {
  Names names(graph.values.size());
  for (const ValueId id : graph.outputs) names[id] = graph.values[id].name;
  return bind_files(names, graph.outputs, arguments, "--expect");
}

}  // namespace tilesim
