#include "workloads/import/spellings.hpp"

#include "workloads/import/tflite/operators.hpp"
#include "workloads/import/yaml/kinds.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

/// An attribute tells these operators from the one that they are spelled as.
std::string_view spelled_as(std::string_view op) {
  if (op == "gelu_tanh") return "gelu";
  return op == "fmod" ? "mod" : op;
}

}  // namespace

Spellings spellings_of(std::string_view op) {
  Spellings spellings{.tflite = tflite_operators_for(op)};
  std::string_view type = op;
  for (const NodeKind& kind : node_kinds()) {
    if (kind.kind != spelled_as(op)) continue;
    add_once(spellings.yaml, std::string(kind.kind));
    if (!kind.type.empty()) type = kind.type;
  }
  for (const auto& entry : node_readers()) {
    if (is_same_name(entry.first, type)) spellings.onnx.emplace_back(entry.first);
  }
  return spellings;
}

Spellings spellings_without_a_row() {
  Spellings rest;
  for (const NodeKind& kind : node_kinds()) rest.yaml.emplace_back(kind.kind);
  for (const auto& entry : node_readers()) rest.onnx.emplace_back(entry.first);
  for (const OpDefinition& definition : op_table()) {
    const Spellings spellings = spellings_of(definition.name);
    for (const std::string& name : spellings.yaml) std::erase(rest.yaml, name);
    for (const std::string& name : spellings.onnx) std::erase(rest.onnx, name);
  }
  std::sort(rest.yaml.begin(), rest.yaml.end());
  return rest;
}

}  // namespace tilesim
