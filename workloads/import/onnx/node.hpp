// An operator with ONNX's meaning. It comes from an ONNX model, or from a workload file.
#pragma once

#include <map>
#include <optional>
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The tensors and results that are defined so far.
using Scope = std::map<std::string, ValueId>;

struct NodeAttribute {
  std::vector<double> numbers;
  std::string text;
  std::optional<Tensor> tensor;
};

struct Node {
  std::string type;  ///< With its domain before it, unless that is ONNX's own.
  std::string name;
  Names inputs;  ///< An empty name is an input that is left out.
  Names outputs;
  std::map<std::string, NodeAttribute, std::less<>> attributes;
  Location location;
  int64_t opset = std::numeric_limits<int64_t>::max();
};

/// A constant, or given integers that are few enough to be a shape, axes or pads.
bool is_known(const Value& value);

/// Reads one node's operands and attributes, and adds what it comes to to the graph.
class NodeReader {
 public:
  /// If it `folds`, what can be computed from known values alone becomes a constant.
  NodeReader(const Node& node, Scope& scope, Graph& graph, bool folds)
      : node_(node), scope_(scope), graph_(graph), folds_(folds) {}

  const Node& node() const { return node_; }
  const Graph& graph() const { return graph_; }
  [[noreturn]] void fail(const std::string& cause) const;

  bool has_input(size_t index) const { return index < node_.inputs.size() && !node_.inputs[index].empty(); }
  ValueId input(size_t index) const;
  std::vector<ValueId> inputs() const;
  /// A copy, because the graph grows.
  TensorType type_of(size_t index) const { return graph_.type_of(input(index)); }
  Shape shape_of(size_t index) const { return type_of(index).shape; }
  /// The input must be a constant, or have been given.
  const Tensor& values(size_t index) const;

  const NodeAttribute* attribute(std::string_view key) const;
  double number(std::string_view key, double otherwise) const;
  int64_t integer(std::string_view key, int64_t otherwise) const;
  std::string text(std::string_view key, const std::string& otherwise) const;
  /// From the attribute, or else from the input that later opsets have instead.
  std::optional<Shape> integers(std::string_view key,
                                size_t index = std::numeric_limits<size_t>::max()) const;
  Shape required_integers(std::string_view key, size_t index = std::numeric_limits<size_t>::max()) const;

  /// A negative one counts from the end.
  size_t axis(int64_t axis, size_t rank) const;
  /// In their order, and none twice.
  std::vector<size_t> axes(const Shape& axes, size_t rank) const;

  /// One of the operators that the node comes to, named after it with a suffix.
  ValueId add_part(std::string_view suffix, Attributes attributes, std::vector<ValueId> inputs);
  ValueId add_constant(std::string_view suffix, Tensor tensor);
  ValueId add_scalar(std::string_view suffix, const Format& format, double value);
  /// The operator that gives one of the node's outputs.
  void finish(Attributes attributes, std::vector<ValueId> inputs, Activation activation = {},
              size_t output = 0);
  void finish(Tensor constant);
  /// The first output is a value that is there already.
  void finish(ValueId id);

 private:
  ValueId add(Operator op, const std::string& result_name);
  ValueId store(const std::string& name, Tensor tensor);
  void define(size_t output, ValueId id);

  const Node& node_;
  Scope& scope_;
  Graph& graph_;
  bool folds_;
};

using NodeReaders = std::map<std::string_view, void (*)(NodeReader& reader)>;

/// Null for a type that no operator of the graph stands for.
NodeReaders::mapped_type reader_for(std::string_view type);
// Its parts:
const NodeReaders& matrix_readers();
const NodeReaders& arithmetic_readers();
const NodeReaders& layout_readers();

/// For the types that are only computed as the model is read.
const NodeReaders& constant_readers();

}  // namespace tilesim
