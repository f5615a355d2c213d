#include "workloads/import/onnx/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "workloads/import/bindings.hpp"
#include "workloads/import/onnx/inputs.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/passes/batch.hpp"

namespace tilesim {
namespace {

bool may_have_several_outputs(const std::string& type) {
  static const std::set<std::string> types{"Attention", "If", "LayerNormalization", "Loop", "Split"};
  return types.contains(type);
}

/// Reads a model's tensors and nodes, and collects every reason why it cannot run, for one error message. A
/// node that depends on a failed node cannot be read, so it is judged by its type and its attributes.
class ModelReader {
 public:
  ModelReader(OnnxFile& file, Location where, Scope& scope, Graph& graph)
      : file_(file), where_(std::move(where)), scope_(scope), graph_(graph) {}

  /// Returns the values that may turn out to be of no use.
  std::vector<ValueId> read(const Names& inputs, std::optional<int64_t> batch) {
    try_tensors(inputs, batch);
    for (const Node& node : file_.nodes) try_node(node);
    refuse_if_any_failed();
    return std::move(model_.droppable);
  }

 private:
  struct Failure {
    std::string kind;
    std::string message;
    int64_t count = 1;
  };

  void record(const std::string& kind, const InputError& error) {
    const auto like = std::find_if(failures_.begin(), failures_.end(),
                                   [&](const Failure& one) { return one.kind == kind; });
    if (like == failures_.end()) {
      failures_.push_back({kind, error.what()});
    } else {
      ++like->count;
    }
  }

  void try_tensors(const Names& inputs, std::optional<int64_t> batch) {
    try {
      model_.widened = add_onnx_tensors(file_, inputs, batch, where_, scope_, graph_);
    } catch (const InputError& error) {
      record("", error);
      for (const auto& initializer : file_.initializers) undefined_.insert(initializer.first);
      for (const OnnxPort& input : file_.inputs) undefined_.insert(input.name);
    }
  }

  void try_node(const Node& node) {
    const auto is_undefined = [&](const std::string& name) {
      return !name.empty() && undefined_.contains(name);
    };
    if (const std::string label = unsupported_as(node); !label.empty()) {
      unsupported_[label].push_back(node.name);
    } else if (std::none_of(node.inputs.begin(), node.inputs.end(), is_undefined) &&
               std::none_of(node.captured.begin(), node.captured.end(), is_undefined)) {
      try {
        return read_node({node, scope_, graph_, &model_});
      } catch (const InputError& error) {
        record(node.type, error);
      }
    }
    undefined_.insert(node.outputs.begin(), node.outputs.end());
  }

  /// Returns the node's label in the list of unsupported operators, or an empty string if it is supported.
  std::string unsupported_as(const Node& node) const {
    if (node.type.empty()) return "a node without a type";
    if (reader_for(node.type) == nullptr) return node.type;
    const auto kernel = node.attributes.find("kernel_shape");
    if (kernel != node.attributes.end() && kernel->second.numbers.size() > 2 && !is_pool_along_depth(node)) {
      return fmt::format("{} in {} dimensions", node.type, kernel->second.numbers.size());
    }
    const bool has_more = std::any_of(node.outputs.begin() + 1, node.outputs.end(),
                                      [&](const std::string& name) { return file_.needed.contains(name); });
    return has_more && !may_have_several_outputs(node.type) ? node.type + " with a second output" : "";
  }

  void refuse_if_any_failed() const {
    Names entries;
    for (const auto& [label, names] : unsupported_) {
      const std::string more = names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "";
      entries.push_back(fmt::format("{} ('{}'{})", label, names.front(), more));
    }
    Names parts;
    if (!entries.empty()) {
      parts.push_back(fmt::format("{}: these operators are not supported: {}", where_.file, joined(entries)));
    }
    for (const Failure& failure : failures_) {
      const std::string message =
          parts.empty() ? failure.message : replaced(failure.message, where_.file + ": ", "");
      parts.push_back(failure.count > 1
                          ? fmt::format("{} ({} more of its kind fail)", message, failure.count - 1)
                          : message);
    }
    if (!parts.empty()) throw InputError(joined(parts, ". Also, "));
  }

  OnnxFile& file_;
  Location where_;
  Scope& scope_;
  Graph& graph_;
  ModelState model_;
  std::set<std::string> undefined_;
  std::map<std::string, Names> unsupported_;
  std::vector<Failure> failures_;
};

bool fits(const std::vector<OnnxSize>& declared, const Shape& shape) {
  return std::equal(declared.begin(), declared.end(), shape.begin(), shape.end(),
                    [](const OnnxSize& size, int64_t own) { return size.fixed.value_or(own) == own; });
}

void add_output(const OnnxPort& port, const Scope& scope, const Location& where, Graph& graph) {
  const auto found = scope.find(port.name);
  if (found == scope.end()) throw InputError(where, fmt::format("nothing writes the output '{}'", port.name));
  ValueId id = found->second;
  const Shape shape = graph.type_of(id).shape;
  if (graph.values[id].role == Role::constant) {
    graph.warnings.push_back(
        fmt::format("the output '{}' is known before the run, and takes no cycles", port.name));
  }
  if (port.shape && !fits(*port.shape, shape)) {
    graph.warnings.push_back(fmt::format("the output '{}' has shape {}, and the model declares another",
                                         port.name, to_string(shape)));
  }
  // An output that is an alias of another tensor gets a reshape, which carries the output's name.
  if (graph.values[id].name != port.name) {
    if (const auto other = graph.ids_by_name.find(port.name); other != graph.ids_by_name.end()) {
      const ValueId holder = other->second;
      graph.ids_by_name[graph.values[holder].name = graph.unused_name(port.name)] = holder;
    }
    id = append(graph, {port.name, where, meaning_of(ReshapeAttributes{shape}), {id}});
  }
  graph.outputs.push_back(id);
}

}  // namespace

Graph read_onnx_model(const std::filesystem::path& path, const Names& inputs, std::optional<int64_t> batch,
                      std::optional<int64_t> tokens) {
  OnnxFile file = read_onnx_file(path);
  const Location where{path.string()};
  if (file.outputs.empty()) throw InputError(where, "the model has no outputs");
  if (tokens) set_tokens(file.inputs, *tokens);
  Graph graph{.name = path.stem().string(), .is_exported = true, .warnings = file.warnings};
  Scope scope;
  const std::vector<ValueId> droppable = ModelReader(file, where, scope, graph).read(inputs, batch);
  std::set<std::string> added;
  for (const OnnxPort& output : file.outputs) {
    if (added.insert(output.name).second) add_output(output, scope, where, graph);
  }
  graph.remove_unused(droppable);
  for (Value& value : graph.values) value.data.release();
  if (batch && std::none_of(file.inputs.begin(), file.inputs.end(), has_open_batch)) {
    set_batch(graph, *batch);
    bind_inputs(graph, inputs);
  }
  return graph;
}

}  // namespace tilesim
