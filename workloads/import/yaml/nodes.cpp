#include "workloads/import/yaml/nodes.hpp"

#include <algorithm>

namespace tilesim {
namespace {

NodeAttribute attribute_of(const Yaml& item, const Yaml& value) {
  const std::string key = value.key_word();
  if (key == "mode") return {.text = lower_case(value.as_text())};
  if (key == "keepdims" || key.starts_with("trans")) return {{item.flag(key) ? 1.0 : 0.0}};
  const Names bounds{"min", "max", "starts", "ends"};
  auto read = std::count(bounds.begin(), bounds.end(), key) > 0 ? &Yaml::as_bound : &Yaml::as_real;
  if (key == "value") read = &Yaml::as_any_number;
  NodeAttribute attribute;
  for (const Yaml& number : value.as_one_or_more()) {
    attribute.numbers.push_back((number.*read)());
  }
  return attribute;
}

constexpr size_t any_number = 1 << 16;

std::vector<NodeKind> with_plain_nodes(std::vector<NodeKind> kinds) {
  for (const auto& [type, op] : plain_nodes()) {
    const Meaning meaning = meaning_of(op);
    const size_t most = meaning.definition->operands.size();
    Names keys(meaning.is<ReductionAttributes>() ? 1 : 0, "axis");
    for (const Parameter& parameter : meaning.definition->parameters) keys.emplace_back(parameter.name);
    kinds.push_back({op, type, most - meaning.definition->optional_operands, most, keys});
  }
  return kinds;
}

}  // namespace

const std::vector<NodeKind>& node_kinds() {
  static const std::vector<NodeKind> kinds =
      with_plain_nodes({{"min", "Min", 1, any_number},
                        {"max", "Max", 1, any_number},
                        {"relu", "Relu", 1, 1},
                        {"clip", "Clip", 1, 3, {"min", "max"}},
                        {"softmax", "Softmax", 1, 1, {"axis"}},
                        {"batch_norm", "BatchNormalization", 5, 5, {"epsilon", "gain"}},
                        {"gemm", "Gemm", 2, 3, {"alpha", "beta", "transA", "transB"}},
                        {"mean", "ReduceMean", 1, 1, {"axes", "keepdims"}},
                        {"reduce_max", "ReduceMax", 1, 1, {"axes", "keepdims"}},
                        {"global_average_pool", "GlobalAveragePool", 1, 1},
                        {"global_max_pool", "GlobalMaxPool", 1, 1},
                        {"concat", "Concat", 1, any_number, {"axis"}},
                        {"pad", "Pad", 1, 1, {"pads", "axes", "mode", "value"}},
                        {"slice", "Slice", 1, 1, {"starts", "ends", "axes", "steps"}},
                        {"reshape", "Reshape", 1, 1, {"shape"}},
                        {"flatten", "Flatten", 1, 1, {"axis"}},
                        {"squeeze", "Squeeze", 1, 1, {"axes"}},
                        {"unsqueeze", "Unsqueeze", 1, 1, {"axes"}},
                        {"transpose", "Transpose", 1, 1, {"perm"}},
                        {"identity", "Identity", 1, 1}});
  return kinds;
}

void read_node(const Yaml& item, const NodeKind& kind, const std::vector<ValueId>& inputs, Graph& graph) {
  const std::string& name = item.at("name").as_text();
  Node node{.type = std::string(kind.kind), .name = name, .outputs = {name}, .location = item.location};
  Scope scope;
  for (const ValueId id : inputs) scope[node.inputs.emplace_back(graph.values[id].name)] = id;
  for (const std::string& key : kind.keys) {
    if (const Yaml* value = item.find(key)) node.attributes[key] = attribute_of(item, *value);
  }
  NodeReader reader(node, scope, graph, nullptr);
  if (kind.kind == "clip" && inputs.size() > 1 && !node.attributes.empty()) {
    reader.fail("its bounds are inputs or keys, not both");
  }
  reader_for(kind.type)(reader);
}

}  // namespace tilesim
