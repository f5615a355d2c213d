// An operator with ONNX's meaning. It comes from an ONNX model, or from a workload file.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "workloads/graph/graph.hpp"
#include "workloads/import/onnx/types.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {

inline constexpr int64_t oldest_opset = 7;
/// The readers were checked against the specification up to here.
inline constexpr int64_t newest_opset = 29;

/// The tensors and results that are defined so far.
using Scope = std::map<std::string, ValueId>;

/// The element types of the values whose format is a widening of theirs.
using WidenedTypes = std::map<ValueId, OnnxType>;

struct NodeAttribute {
  std::vector<double> numbers;
  std::string text;
  std::vector<int64_t> integers;  ///< The numbers again, exactly, if a model gives them as integers.
  std::optional<StoredTensor> tensor;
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

/// Its data is moved into it.
Value constant_of(const std::string& name, StoredTensor tensor, const Location& where);

/// Reads one node's operands and attributes, and adds what it comes to to the graph.
class NodeReader {
 public:
  /// A model has `types`, and in it what can be computed from known values alone becomes a constant. A
  /// workload file has none.
  NodeReader(const Node& node, Scope& scope, Graph& graph, WidenedTypes* types)
      : node_(node), scope_(scope), graph_(graph), types_(types) {}

  const Node& node() const { return node_; }
  const Graph& graph() const { return graph_; }
  [[noreturn]] void fail(const std::string& cause) const;

  bool has_input(size_t index) const { return index < node_.inputs.size() && !node_.inputs[index].empty(); }
  ValueId input(size_t index) const;
  std::vector<ValueId> inputs() const;
  /// A copy, because the graph grows.
  TensorType type_of(size_t index) const { return graph_.type_of(input(index)); }
  Shape shape_of(size_t index) const { return type_of(index).shape; }
  OnnxType element_type(ValueId id) const;
  /// The input must be a constant, or have been given.
  const Tensor& values(size_t index) const;
  /// Likewise, and it must have one element.
  double scalar(size_t index) const;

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

  /// Those that a reduction works along, ascending. None if it is to change nothing.
  std::optional<std::vector<size_t>> reduced_axes() const;

  /// One of the operators that the node comes to, named after it with a suffix. Without a suffix it is the
  /// one that gives the first output. Its result has the element type of its first input, unless another is
  /// given.
  ValueId add_part(std::string_view suffix, Meaning meaning, const std::vector<ValueId>& inputs,
                   std::optional<OnnxType> type = std::nullopt);
  ValueId add_part(std::string_view suffix, const Attributes& attributes, const std::vector<ValueId>& inputs,
                   std::optional<OnnxType> type = std::nullopt) {
    return add_part(suffix, meaning_of(attributes), inputs, type);
  }
  ValueId add_scalar(std::string_view suffix, const Format& format, double value);
  /// The operator that gives one of the node's outputs.
  void finish(Meaning meaning, const std::vector<ValueId>& inputs, size_t output = 0);
  void finish(const Attributes& attributes, const std::vector<ValueId>& inputs, size_t output = 0) {
    finish(meaning_of(attributes), inputs, output);
  }
  void finish(const OnnxType& type, Tensor constant);
  void finish(StoredTensor constant);
  /// The first output is a value that is there already.
  void finish(ValueId id);

 private:
  ValueId add(Operator op, const std::string& result_name, const OnnxType& type);
  ValueId store(const std::string& name, StoredTensor tensor);
  void define(size_t output, ValueId id);

  const Node& node_;
  Scope& scope_;
  Graph& graph_;
  WidenedTypes* types_;
};

using NodeReaders = std::map<std::string_view, std::function<void(NodeReader& reader)>>;

/// A plain node is a row of the table of operators, with the node's inputs as its operands and the node's
/// attributes as its parameters. A reduction works on the axes from `axis` on. Workload files have it too.
struct PlainNode {
  std::string_view type;
  std::string_view op;
};

std::span<const PlainNode> plain_nodes();

/// Null for a type that no operator of the graph stands for.
NodeReaders::mapped_type reader_for(std::string_view type);
// Its parts:
const NodeReaders& matrix_readers();
const NodeReaders& arithmetic_readers();
const NodeReaders& cast_readers();
const NodeReaders& layout_readers();

/// For the types that are only computed as the model is read.
const NodeReaders& constant_readers();

}  // namespace tilesim
