// Reads nodes, which are operators with ONNX's semantics, from an ONNX model or a workload file.
#pragma once

#include <functional>
#include <map>
#include <memory>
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

/// Holds what the nodes of one ONNX model share.
struct ModelState {
  WidenedTypes widened;
  std::map<ValueId, Tensor> computed;  ///< These results were needed before the run, as shapes or the like.
  std::vector<ValueId>
      droppable;  ///< The operators that give these go, unless something reads them after all.
  /// A value stands for each sequence. Unless that is empty, it is another sequence and one more tensor.
  std::map<ValueId, std::optional<std::pair<ValueId, ValueId>>> sequences;
  int64_t unrolled_nodes = 0;
};

struct Subgraph;

struct NodeAttribute {
  std::vector<double> numbers;
  std::string text;
  std::vector<int64_t> integers;  ///< If a model gives `numbers` as integers, these are exact copies.
  std::optional<StoredTensor> tensor;
  std::shared_ptr<const Subgraph> subgraph;
};

struct Node {
  std::string type;  ///< The type is prefixed with its domain, unless that is ONNX's own.
  std::string name;
  Names inputs;  ///< An empty name marks an omitted input.
  Names outputs;
  std::map<std::string, NodeAttribute, std::less<>> attributes;
  Location location;
  int64_t opset = std::numeric_limits<int64_t>::max();
  Names captured;      ///< The node's subgraphs read these values from around it.
  std::string prefix;  ///< This sets the results of one run of a subgraph apart from those of the others.
};

struct Subgraph {
  Names inputs;
  Names outputs;
  Names captured;
  std::vector<Node> nodes;  ///< The initializers come first, as Constant nodes.
};

inline bool has_constant_data(const Value& value) { return value.role == Role::constant && value.data; }

Value constant_of(const std::string& name, StoredTensor tensor, const Location& where);

/// Reads one node's operands and attributes, and adds the equivalent operators to the graph.
class NodeReader {
 public:
  /// `model` is null for a workload file. For an ONNX model it is set, and operators whose inputs are all
  /// constants are then folded into constants.
  NodeReader(const Node& node, Scope& scope, Graph& graph, ModelState* model)
      : node_(node), scope_(scope), graph_(graph), model_(model) {}

  const Node& node() const { return node_; }
  const Graph& graph() const { return graph_; }
  bool is_in_a_model() const { return model_ != nullptr; }
  ModelState& model() const { return *model_; }
  [[noreturn]] void fail(const std::string& cause) const;

  bool has_input(size_t index) const { return index < node_.inputs.size() && !node_.inputs[index].empty(); }
  bool has_output(size_t index) const {
    return index < node_.outputs.size() && !node_.outputs[index].empty();
  }
  ValueId input(size_t index) const;
  std::vector<ValueId> inputs() const;
  /// Returns a copy, because a reference would dangle when the graph grows.
  TensorType type_of(size_t index) const { return graph_.type_of(input(index)); }
  Shape shape_of(size_t index) const { return type_of(index).shape; }
  OnnxType element_type(ValueId id) const;
  OnnxType element_type_of(size_t index) const { return element_type(input(index)); }
  /// Returns the value's data if it follows from constants and given inputs, or else null. The value is then
  /// part of the program, and no longer data that the device reads.
  const Tensor* known(ValueId id) const;
  /// Returns an input's data, which must be known.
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

  /// Returns the position of the attribute's text among the options, of which the first is the default.
  size_t choice(std::string_view key, const Names& options) const;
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
  ValueId add_part(std::string_view suffix, const char* op, const std::vector<ValueId>& inputs) {
    return add_part(suffix, meaning_of(op), inputs);
  }
  /// Returns the value in this shape, and adds a reshape only if it has another.
  ValueId reshaped(std::string_view suffix, ValueId id, const Shape& shape);
  ValueId add_constant(std::string_view suffix, const TensorType& type, std::span<const double> values);
  ValueId add_scalar(std::string_view suffix, const Format& format, double value) {
    return add_constant(suffix, {&format, {}}, std::array{value});
  }
  /// Returns a constant with the value's data, if that is known.
  std::optional<ValueId> as_constant(ValueId id);
  void note(ValueId id, Dequantization given) {
    graph_.values[id].dequantization = std::make_shared<const Dequantization>(std::move(given));
  }
  /// Keeps the operators that this node has added in float32 under a conversion.
  void keep_parts_wide();
  /// Reads one run of the subgraph in this attribute, and returns its outputs.
  std::vector<ValueId> run_subgraph(std::string_view key, const std::string& label,
                                    const std::vector<ValueId>& arguments);
  /// Adds the operator that produces one of the node's outputs.
  void finish(Meaning meaning, const std::vector<ValueId>& inputs, size_t output = 0);
  void finish(const Attributes& attributes, const std::vector<ValueId>& inputs, size_t output = 0) {
    finish(meaning_of(attributes), inputs, output);
  }
  void finish(const OnnxType& type, Tensor constant);
  void finish(StoredTensor constant);
  /// Defines an output as an existing value.
  void finish(ValueId id, size_t output = 0);

 private:
  ValueId add(Operator op, const std::string& result_name, std::optional<OnnxType> type);
  void transpose_dequantization(const Operator& transpose, ValueId result);
  bool suits_the_device(const Operator& op) const;
  OnnxType result_type(const Operator& op, const Format& format) const;
  ValueId store(const std::string& name, StoredTensor tensor);
  void define(size_t output, ValueId id);

  const Node& node_;
  Scope& scope_;
  Graph& graph_;
  ModelState* model_;
  size_t first_operator_ = graph_.operators.size();
};

using NodeReaders = std::map<std::string_view, std::function<void(NodeReader& reader)>>;

/// A plain node maps directly to a row of the operator table: its inputs are the operands and its attributes
/// the parameters. Workload files can use plain nodes too.
struct PlainNode {
  std::string_view type;
  std::string_view op;
};

std::span<const PlainNode> plain_nodes();

const NodeReaders& node_readers();
/// Returns null if the node type is not supported.
NodeReaders::mapped_type reader_for(std::string_view type);

/// Reads a node of a supported type, and names it in any error.
void read_node(NodeReader reader);

// Each file in nodes/ has one of these.
NodeReaders arithmetic_readers();
NodeReaders attention_readers();
NodeReaders cast_readers();
NodeReaders constant_readers();
NodeReaders control_readers();
NodeReaders einsum_readers();
NodeReaders gather_readers();
NodeReaders layout_readers();
NodeReaders matrix_readers();
NodeReaders norm_readers();
NodeReaders quantization_readers();
NodeReaders reduction_readers();
NodeReaders resize_readers();

// The next two add operators that are named by `suffix`, as in NodeReader::add_part().
/// Returns `id` itself if the cast would change nothing.
ValueId add_cast(NodeReader& reader, std::string_view suffix, ValueId id, const OnnxType& to);
/// A vector operand becomes a matrix: one row if it is on the left, and one column if it is on the right.
ValueId add_matmul(NodeReader& reader, std::string_view suffix, ValueId left, ValueId right);

/// Reads the attributes of a convolution of the node's first input, with weights of this shape.
ConvAttributes conv_attributes(const NodeReader& reader, const Shape& weights, bool transposed);

/// Of the windows in three dimensions, only those of pools that are one element high and wide are read.
bool is_pool_along_depth(const Node& node);
/// Returns the axes of a tensor from `first` on.
std::vector<size_t> axes_from(size_t first, size_t rank);

/// Gives the operator the parameters that the node has as attributes.
Meaning with_attributes(const NodeReader& reader, Meaning meaning);

/// Returns a slice that keeps these indices of the axis, which must be in range.
SliceAttributes listed_slice(size_t axis, Shape indices);

/// Returns the shape of the node's first input, which must have a batch, channels and at least one more axis.
Shape image_shape_of(const NodeReader& reader);

}  // namespace tilesim
