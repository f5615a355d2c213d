#include "workloads/import/onnx/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "support/arithmetic.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/import/onnx/inputs.hpp"
#include "workloads/ops/exact_arithmetic.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/passes/batch.hpp"

namespace tilesim {
namespace {

/// Integers that are wide enough to form a shape count as known once their values are given.
bool may_be_shape(const Format* format) {
  return format != nullptr && !format->is_float() && format->bits >= 32;
}

/// Returns whether all of the node's inputs but the first are shapes, axes, indices or the like.
bool has_parameters_as_inputs(const Node& node) {
  static const std::set<std::string> types{"Expand",  "Gather", "Pad",   "ReduceMax", "ReduceMean",
                                           "Reshape", "Slice",  "Split", "Squeeze",   "Unsqueeze"};
  return types.contains(node.type);
}

bool reads_only_shapes(const Node& node) { return node.type == "Shape" || node.type == "Size"; }

void read_node(NodeReader reader) {
  const std::string& type = reader.node().type;
  try {
    (reader_for(type) != nullptr ? reader_for(type) : constant_readers().at(type))(reader);
  } catch (const CountOverflow& error) {
    reader.fail(error.what());
  } catch (const UndefinedResult& error) {
    reader.fail(error.what());
  }
}

/// Reads a model's tensors and nodes, and collects every reason why it cannot run, for one error message. A
/// node that depends on a failed node cannot be read, so it is judged by its type, its attributes, and
/// whether its inputs would be known.
class ModelReader {
 public:
  ModelReader(OnnxFile& file, Location where, Scope& scope, Graph& graph)
      : file_(file), where_(std::move(where)), scope_(scope), graph_(graph) {}

  void read(const Names& inputs, std::optional<int64_t> batch) {
    try_tensors(inputs, batch);
    for (const Node& node : file_.nodes) try_node(node);
    refuse_if_any_failed();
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
      types_ = add_onnx_tensors(file_, inputs, batch, where_, scope_, graph_);
    } catch (const InputError& error) {
      record("", error);
      for (const auto& initializer : file_.initializers) undefined_[initializer.first] = true;
      for (const OnnxPort& input : file_.inputs) {
        undefined_[input.name] =
            may_be_shape(onnx_type(input.type).format) && (!input.shape || input.shape->size() <= 1);
      }
    }
  }

  void try_node(const Node& node) {
    const bool has_inputs = std::none_of(node.inputs.begin(), node.inputs.end(),
                                         [&](const std::string& name) { return undefined_.contains(name); });
    std::string label = unsupported_as(node);
    if (label.empty() && has_inputs) {
      try {
        return read_node({node, scope_, graph_, &types_});
      } catch (const InputError& error) {
        record(node.type, error);
      }
    }
    if (label.empty() && !has_inputs && has_parameters_as_inputs(node) && !are_ready(node.inputs, 1)) {
      label = node.type + " by a tensor that only the run gives";
    }
    if (!label.empty()) unsupported_[label].push_back(node.name);
    const bool would_be_known = reads_only_shapes(node) ||
                                are_ready(node.inputs, 0, node.type == "CastLike" ? 1 : node.inputs.size());
    for (const std::string& name : node.outputs) {
      if (!name.empty()) undefined_[name] = would_be_known;
    }
  }

  bool is_ready(const std::string& name) const {
    if (const auto found = undefined_.find(name); found != undefined_.end()) return found->second;
    const auto found = scope_.find(name);
    if (found == scope_.end()) return true;
    const Value& value = graph_.values[found->second];
    return value.role == Role::constant || (value.data && may_be_shape(value.type.format));
  }

  bool are_ready(const Names& names, size_t first, size_t end = std::numeric_limits<size_t>::max()) const {
    return std::all_of(names.begin() + std::min(first, names.size()),
                       names.begin() + std::min(end, names.size()),
                       [&](const std::string& name) { return is_ready(name); });
  }

  /// Returns the node's label in the list of unsupported operators, or an empty string if it is supported.
  std::string unsupported_as(const Node& node) const {
    if (node.type.empty()) return "a node without a type";
    if (reader_for(node.type) == nullptr) {
      if (!constant_readers().contains(node.type)) return node.type;
      return reads_only_shapes(node) || are_ready(node.inputs, 0) ? ""
                                                                  : node.type + " of other than constants";
    }
    const auto kernel = node.attributes.find("kernel_shape");
    if (kernel != node.attributes.end() && kernel->second.numbers.size() > 2) {
      return fmt::format("{} in {} dimensions", node.type, kernel->second.numbers.size());
    }
    const bool has_more = std::any_of(node.outputs.begin() + 1, node.outputs.end(),
                                      [&](const std::string& name) { return file_.needed.contains(name); });
    return has_more && node.type != "Split" ? node.type + " with a second output" : "";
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
  WidenedTypes types_;
  std::map<std::string, bool> undefined_;  ///< True marks a name that would be known before the run.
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

Graph read_onnx_model(const std::filesystem::path& path, const Names& inputs, std::optional<int64_t> batch) {
  OnnxFile file = read_onnx_file(path);
  const Location where{path.string()};
  if (file.outputs.empty()) throw InputError(where, "the model has no outputs");
  Graph graph{.name = path.stem().string(), .warnings = file.warnings};
  Scope scope;
  ModelReader(file, where, scope, graph).read(inputs, batch);
  std::set<std::string> added;
  for (const OnnxPort& output : file.outputs) {
    if (added.insert(output.name).second) add_output(output, scope, where, graph);
  }
  if (batch && std::none_of(file.inputs.begin(), file.inputs.end(), has_open_batch)) {
    set_batch(graph, *batch);
    bind_inputs(graph, inputs);
  }
  return graph;
}

}  // namespace tilesim
