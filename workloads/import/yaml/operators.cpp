#include "workloads/import/yaml/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "workloads/import/yaml/kinds.hpp"
#include "workloads/import/yaml/tensors.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

CastAttributes read_cast(const Yaml& item) {
  const Yaml& to = item.at("to");
  CastAttributes cast{&format_named(to.as_text(), to.location)};
  if (const Yaml* mode = item.find("rounding")) {
    cast.rounding = rounding_named(mode->as_text(), mode->location);
  }
  if (const Yaml* mode = item.find("overflow")) {
    cast.overflow = overflow_named(mode->as_text(), mode->location);
  }
  return cast;
}

/// As in PopXL, an operand with a log2 scale needs a narrow partner. Only weights may be narrow alone.
void check_narrow_operands(const Graph& graph, const Operator& op, bool has_log2_scale) {
  const Value& x = graph.values[op.operands[0]];
  const Value& w = graph.values[op.operands[1]];
  const bool is_input_plain_narrow = x.type.format->is_narrow() && !x.type.format->is_scaled();
  if (x.type.format->is_narrow() != w.type.format->is_narrow() && (has_log2_scale || is_input_plain_narrow)) {
    op.refuse(
        fmt::format("with a log2 scale or an input such as FP8, both operands must be narrow; {} and {}",
                    describe(x), describe(w)));
  }
}

void read_scale(const Yaml& scale, const Scope& scope, Operator& op) {
  if (scale.kind != Yaml::Kind::scalar) scale.fail_expecting("an integer, or the name of an int32 scalar");
  if (parse_real(scale.scalar) && !scope.contains(scale.scalar)) {
    // The device checks the range when the operator runs; here the number only has to be an int32.
    op.epilogue.log2_scale =
        scale.as_integer(std::numeric_limits<int32_t>::min(), std::numeric_limits<int32_t>::max());
  } else {
    op.set_operand(operand_name::log2_scale, look_up(scope, scale));
  }
}

std::vector<ValueId> read_inputs(const Yaml& item, const NodeKind& kind, Scope& scope, Graph& graph) {
  const Yaml& inputs = item.at("inputs");
  std::vector<ValueId> ids;
  ids.reserve(inputs.as_list().size());
  for (const Yaml& name : inputs.as_list()) ids.push_back(look_up(scope, name));
  for (Value& parameter : seeded_parameters(item, kind.kind, graph, ids)) {
    declare(graph, ids.emplace_back(graph.add(std::move(parameter))), scope);
  }
  if (ids.size() >= kind.fewest_inputs && ids.size() <= kind.most_inputs) return ids;
  const std::string upper =
      kind.most_inputs > kind.fewest_inputs
          ? fmt::format(" {} {}", kind.most_inputs == kind.fewest_inputs + 1 ? "or" : "to", kind.most_inputs)
          : "";
  inputs.fail_expecting(fmt::format("{}{} for {}", kind.fewest_inputs, upper, kind.kind));
}

Meaning read_meaning(const Yaml& item, std::string_view kind, const Shape& input) {
  if (kind == "cast") return meaning_of(read_cast(item));
  if (kind == "hbc") return meaning_of(kind);
  if (kind == "matmul" || kind == "dense") {
    return meaning_of(MatmulAttributes{.transposes_weights = kind == "dense"});
  }
  const size_t axes = input.size() == 3 ? 1 : 2;
  if (kind.ends_with("pool")) return meaning_of(read_pool(item, kind == "average_pool", axes));
  return meaning_of(read_conv(item, kind == "conv_transpose", axes));
}

NodeAttribute attribute_of(const Yaml& item, const Yaml& value) {
  const std::string key = value.key_word();
  const Names flags{"keepdims",          "transa", "transb",          "is_causal",
                    "interleaved",       "upper",  "exclusive",       "reverse",
                    "select_last_index", "fmod",   "detect_negative", "detect_positive"};
  if (key.ends_with("mode") || key == "approximate" || key == "dtype" || key == "partials") {
    return {.text = lower_case(value.as_text())};
  }
  if (std::count(flags.begin(), flags.end(), key) > 0) return {{item.flag(key) ? 1.0 : 0.0}};
  const Names bounds{"min", "max", "starts", "ends"};
  auto read = std::count(bounds.begin(), bounds.end(), key) > 0 ? &Yaml::as_bound : &Yaml::as_real;
  if (key == "value") read = &Yaml::as_any_number;
  NodeAttribute attribute;
  for (const Yaml& number : value.as_one_or_more()) {
    attribute.numbers.push_back((number.*read)());
  }
  return attribute;
}

/// Appends the operators that implement the item, using the ONNX reader for `kind.type`.
void read_as_onnx(const Yaml& item, const NodeKind& kind, const std::vector<ValueId>& inputs, Graph& graph) {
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
  if (kind.read != nullptr) return kind.read(reader);
  reader_for(kind.type)(reader);
}

void refuse_taken(const Graph& graph, const Scope& scope, const std::string& name, const Location& where) {
  if (const auto found = scope.find(name); found != scope.end()) {
    throw InputError(where, fmt::format("the name '{}' is taken already, on line {}", name,
                                        graph.values[found->second].location.line));
  }
}

}  // namespace

ValueId look_up(const Scope& scope, const Yaml& name) {
  if (const auto found = scope.find(name.as_text()); found != scope.end()) return found->second;
  Names names;
  for (const auto& entry : scope) names.push_back(entry.first);
  name.fail(unknown_name_message("tensor or earlier result", name.as_text(), names));
}

void declare(const Graph& graph, ValueId id, Scope& scope) {
  const Value& value = graph.values[id];
  refuse_taken(graph, scope, value.name, value.location);
  scope[value.name] = id;
}

void read_choices(const Yaml& item, Operator& op, Names& warnings) {
  const Yaml* unit = item.find("unit");
  if (unit != nullptr) {
    op.hints.unit = static_cast<Unit>(unit->as_choice({unit_names.begin(), unit_names.end()}));
  }
  const std::optional<Unit> named = op.hints.unit;
  if (const Yaml* plan = item.find("plan"); plan != nullptr && takes_plan(op, *plan)) {
    read_plan(*plan, op, warnings);
  }
  if (unit != nullptr && op.hints.unit != named) {
    unit->fail("the plan is one for the host, and this is another unit");
  }
  if (!multiplies(op)) return;
  if (const Yaml* partials = item.find("partials")) {
    op.hints.partials = &format_named(partials->as_text(), partials->location);
  }
}

void read_result_memory(const Yaml& item, const Operator& op, Graph& graph) {
  const Yaml* memory = item.find("memory");
  if (memory == nullptr) return;
  for (const ValueId id : op.results) graph.values[id].memory = read_memory(*memory);
}

void read_operator(const Yaml& item, Scope& scope, Graph& graph) {
  const NodeKind& kind = kind_named(item.at("op"));
  Names keys{"name", "op", "inputs", "unit", "plan", "memory"};
  keys.insert(keys.end(), kind.keys.begin(), kind.keys.end());
  item.allow_only(keys);
  const std::string& name = item.at("name").as_text();
  const std::vector<ValueId> inputs = read_inputs(item, kind, scope, graph);
  refuse_taken(graph, scope, name, item.location);
  const size_t first = graph.operators.size();
  if (kind.type.empty()) {
    Operator op(name, item.location, read_meaning(item, kind.kind, graph.type_of(inputs.front()).shape),
                inputs);
    if (kind.kind == "hbc") read_hbc(item, scope, op);
    if (kind.kind == "conv") read_algorithm_keys(item, op.hints);
    if (const Yaml* scale = item.find("log2_scale")) read_scale(*scale, scope, op);
    read_choices(item, op, graph.warnings);
    if (op.is_contraction()) check_narrow_operands(graph, op, item.find("log2_scale") != nullptr);
    append(graph, std::move(op));
  } else {
    read_as_onnx(item, kind, inputs, graph);
    for (Operator& part : std::span(graph.operators).subspan(first)) read_choices(item, part, graph.warnings);
  }
  const std::span parts = std::span(graph.operators).subspan(first);
  if (!parts.empty()) read_result_memory(item, parts.back(), graph);
  const Yaml* plan = item.find("plan");
  if (plan != nullptr && std::none_of(parts.begin(), parts.end(),
                                      [&](const Operator& part) { return takes_plan(part, *plan); })) {
    plan->fail(fmt::format("{} takes no plan but {{unit: host}}", kind.kind));
  }
  for (const Operator& part : parts) {
    for (const ValueId id : part.results) declare(graph, id, scope);
  }
}

}  // namespace tilesim
