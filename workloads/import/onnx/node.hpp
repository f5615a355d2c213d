// Reads nodes, which are operators with ONNX's semantics, from an ONNX model or a workload file.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "workloads/graph/graph.hpp"
#include "workloads/import/onnx/types.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {

inline constexpr int64_t oldest_opset = 7;
/// The readers were checked against the ONNX specification up to this opset.
inline constexpr int64_t newest_opset = 29;

/// A scope holds the tensors and results that are defined so far.
using Scope = std::map<std::string, ValueId>;

/// Records the ONNX element type of each value that is stored in a wider format.
using WidenedTypes = std::map<ValueId, OnnxType>;

struct NodeAttribute {
  std::vector<double> numbers;
  std::string text;
  std::vector<int64_t> integers;  ///< If a model gives `numbers` as integers, these are exact copies.
  std::optional<StoredTensor> tensor;
};

struct Node {
  std::string type;  ///< The type is prefixed with its domain, unless that is ONNX's own.
  std::string name;
  Names inputs;  ///< An empty name marks an omitted input.
  Names outputs;
  std::map<std::string, NodeAttribute, std::less<>> attributes;
  Location location;
  int64_t opset = std::numeric_limits<int64_t>::max();
};

/// A known value is a constant with data, or given integers few enough to be a shape, axes or pads.
bool is_known(const Value& value);

Value constant_of(const std::string& name, StoredTensor tensor, const Location& where);

/// Reads one node's operands and attributes, and adds the equivalent operators to the graph.
class NodeReader {
 public:
  /// `types` is null for a workload file. For an ONNX model it is set, and operators whose inputs are all
  /// known are then folded into constants.
  NodeReader(const Node& node, Scope& scope, Graph& graph, WidenedTypes* types)
      : node_(node), scope_(scope), graph_(graph), types_(types) {}

  const Node& node() const { return node_; }
  const Graph& graph() const { return graph_; }
  [[noreturn]] void fail(const std::string& cause) const;

  bool has_input(size_t index) const { return index < node_.inputs.size() && !node_.inputs[index].empty(); }
  ValueId input(size_t index) const;
  std::vector<ValueId> inputs() const;
  /// Returns a copy, because a reference would dangle when the graph grows.
  TensorType type_of(size_t index) const { return graph_.type_of(input(index)); }
  Shape shape_of(size_t index) const { return type_of(index).shape; }
  OnnxType element_type(ValueId id) const;
  /// Returns an input's data. The input must be a constant, or have been given with --input.
  const Tensor& values(size_t index) const;
  /// Returns the only element of an input, which must have data as for values().
  double scalar(size_t index) const;

  const NodeAttribute* attribute(std::string_view key) const;
  double number(std::string_view key, double otherwise) const;
  int64_t integer(std::string_view key, int64_t otherwise) const;
  std::string text(std::string_view key, const std::string& otherwise) const;
  /// Reads the attribute `key`, or else the input `index`, which replaces it in later opsets.
  std::optional<Shape> integers(std::string_view key,
                                size_t index = std::numeric_limits<size_t>::max()) const;
  Shape required_integers(std::string_view key, size_t index = std::numeric_limits<size_t>::max()) const;

  /// A negative axis counts from the end.
  size_t axis(int64_t axis, size_t rank) const;
  /// Resolves each axis, keeps their order, and refuses duplicates.
  std::vector<size_t> axes(const Shape& axes, size_t rank) const;

  /// Returns a reduction's axes in ascending order, or nothing if the node is a no-op.
  std::optional<std::vector<size_t>> reduced_axes() const;

  /// Adds one of the operators that implement the node, named after the node with a suffix. An empty suffix
  /// marks the operator that produces the first output. The result's element type is `type`, or by default
  /// that of the first input.
  ValueId add_part(std::string_view suffix, Meaning meaning, const std::vector<ValueId>& inputs,
                   std::optional<OnnxType> type = std::nullopt);
  ValueId add_part(std::string_view suffix, const Attributes& attributes, const std::vector<ValueId>& inputs,
                   std::optional<OnnxType> type = std::nullopt) {
    return add_part(suffix, meaning_of(attributes), inputs, type);
  }
  ValueId add_scalar(std::string_view suffix, const Format& format, double value);
  /// Adds the operator that produces one of the node's outputs.
  void finish(Meaning meaning, const std::vector<ValueId>& inputs, size_t output = 0);
  void finish(const Attributes& attributes, const std::vector<ValueId>& inputs, size_t output = 0) {
    finish(meaning_of(attributes), inputs, output);
  }
  void finish(const OnnxType& type, Tensor constant);
  void finish(StoredTensor constant);
  /// Defines the first output as an existing value.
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

/// A plain node maps directly to a row of the operator table: its inputs are the operands and its attributes
/// the parameters. A reduction covers the axes from `axis` on. Workload files can use plain nodes too.
struct PlainNode {
  std::string_view type;
  std::string_view op;
};

std::span<const PlainNode> plain_nodes();

/// Searches the four tables below. Returns null if no graph operator implements the node type.
NodeReaders::mapped_type reader_for(std::string_view type);
const NodeReaders& matrix_readers();
const NodeReaders& arithmetic_readers();
const NodeReaders& cast_readers();
const NodeReaders& layout_readers();

/// Returns the readers of the node types that are supported only by constant folding.
const NodeReaders& constant_readers();

}  // namespace tilesim
