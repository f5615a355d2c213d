#include "workloads/import/onnx/proto/functions.hpp"

#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <set>

namespace tilesim {
namespace {

using google::protobuf::RepeatedPtrField;

constexpr int deepest_call = 32;
constexpr int64_t most_inlined_nodes = 100'000;

// These fields are newer than the ONNX library of some distributions, so they are read by their numbers.
constexpr int node_overload_field = 8;
constexpr int function_defaults_field = 11;
constexpr int function_overload_field = 13;

Names fields_numbered(const google::protobuf::MessageLite& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(message.SerializeAsString());
  Names found;
  for (int index = 0; index < fields.field_count(); ++index) {
    const google::protobuf::UnknownField& field = fields.field(index);
    if (field.number() == number && field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      found.emplace_back(field.length_delimited());
    }
  }
  return found;
}

bool is_own_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string qualified(const std::string& domain, const std::string& name) {
  return is_own_domain(domain) ? name : domain + "." + name;
}

int64_t opset_among(const RepeatedPtrField<onnx::OperatorSetIdProto>& imports, int64_t otherwise) {
  for (const onnx::OperatorSetIdProto& entry : imports) {
    if (is_own_domain(entry.domain())) otherwise = entry.version();
  }
  return otherwise;
}

struct Function {
  const onnx::FunctionProto* source = nullptr;
  AttributeSources defaults;
};

/// A frame resolves the names in the main graph, or in one call of a function.
struct Frame {
  int64_t opset = 0;
  int depth = 0;
  std::string prefix;
  std::map<std::string, std::string> arguments;
  AttributeSources attributes;

  std::string outer_name(const std::string& name) const {
    const auto found = arguments.find(name);
    if (found != arguments.end()) return found->second;
    return name.empty() ? name : prefix + name;
  }
};

SourceNode in_frame(const onnx::NodeProto& source, const Frame& frame, const Location& where) {
  SourceNode result{{.type = qualified(source.domain(), source.op_type()),
                     .name = frame.prefix + (source.name().empty() ? source.output(0) : source.name()),
                     .location = where,
                     .opset = frame.opset}};
  for (const std::string& name : source.input()) result.node.inputs.push_back(frame.outer_name(name));
  for (const std::string& name : source.output()) result.node.outputs.push_back(frame.outer_name(name));
  for (const onnx::AttributeProto& attribute : source.attribute()) {
    // The names in a subgraph would have to be resolved in the frame too.
    if (attribute.has_g() && frame.depth > 0) result.node.type = source.op_type() + " in a function";
    const auto given = frame.attributes.find(attribute.ref_attr_name());
    if (attribute.ref_attr_name().empty()) {
      result.attributes[attribute.name()] = &attribute;
    } else if (given != frame.attributes.end()) {
      result.attributes[attribute.name()] = given->second;
    }
  }
  return result;
}

class Inliner {
 public:
  Inliner(const onnx::ModelProto& model, Location where) : where_(std::move(where)) {
    for (const onnx::FunctionProto& source : model.functions()) add_function(source);
    for (const onnx::NodeProto& node : model.graph().node()) {
      taken_.insert(node.output().begin(), node.output().end());
    }
    for (const onnx::TensorProto& tensor : model.graph().initializer()) taken_.insert(tensor.name());
    for (const onnx::ValueInfoProto& input : model.graph().input()) taken_.insert(input.name());
    add_nodes(model.graph().node(),
              {opset_among(model.opset_import(), model.opset_import().empty() ? 1 : oldest_opset)});
  }

  InlinedGraph result() && { return std::move(graph_); }

 private:
  void add_function(const onnx::FunctionProto& source) {
    Function function{&source};
    for (const std::string& bytes : fields_numbered(source, function_defaults_field)) {
      onnx::AttributeProto& attribute = graph_.defaults.emplace_back();
      if (!attribute.ParseFromString(bytes)) throw InputError(where_, "a function's attribute is damaged");
      function.defaults[attribute.name()] = &attribute;
    }
    functions_[qualified(source.domain(), source.name())]
              [joined(fields_numbered(source, function_overload_field))] = function;
  }

  /// Returns the function that the node calls, or null if it calls none.
  const Function* called_by(const onnx::NodeProto& node) const {
    const auto overloads = functions_.find(qualified(node.domain(), node.op_type()));
    if (overloads == functions_.end()) return nullptr;
    const auto found = overloads->second.find(joined(fields_numbered(node, node_overload_field)));
    return found != overloads->second.end() ? &found->second : nullptr;
  }

  void add_nodes(const RepeatedPtrField<onnx::NodeProto>& nodes, const Frame& frame) {
    for (const onnx::NodeProto& source : nodes) {
      if (frame.depth > deepest_call || (frame.depth > 0 && ++inlined_nodes_ > most_inlined_nodes)) {
        throw InputError(
            where_,
            fmt::format(
                "its functions call themselves, nest more than {} deep, or come to more than {} nodes",
                deepest_call, with_separators(most_inlined_nodes)));
      }
      if (source.output().empty()) continue;
      SourceNode node = in_frame(source, frame, where_);
      if (const Function* function = called_by(source)) {
        add_call(node, *function, frame.depth + 1);
      } else {
        graph_.nodes.push_back(std::move(node));
      }
    }
  }

  /// Returns a prefix with which none of the function's own tensors gets a name that is already taken.
  std::string prefix_for(const std::string& call, const onnx::FunctionProto& function) {
    for (int& attempt = attempts_[call];;) {
      std::string prefix = ++attempt == 1 ? call + "/" : fmt::format("{}#{}/", call, attempt);
      Names names;
      for (const onnx::NodeProto& node : function.node()) {
        for (const std::string& name : node.output()) names.push_back(prefix + name);
      }
      if (std::any_of(names.begin(), names.end(),
                      [&](const std::string& name) { return taken_.contains(name); })) {
        continue;
      }
      taken_.insert(names.begin(), names.end());
      return prefix;
    }
  }

  void add_call(const SourceNode& call, const Function& function, int depth) {
    const onnx::FunctionProto& source = *function.source;
    const Node& node = call.node;
    if (std::ssize(node.inputs) > source.input_size() || std::ssize(node.outputs) > source.output_size()) {
      throw InputError(
          where_, fmt::format("{} '{}' has more inputs or outputs than its function", node.type, node.name));
    }
    Frame frame{opset_among(source.opset_import(), node.opset),
                depth,
                prefix_for(node.name, source),
                {},
                call.attributes};
    frame.attributes.insert(function.defaults.begin(), function.defaults.end());
    for (int index = 0; index < source.input_size(); ++index) {
      frame.arguments[source.input(index)] = index < std::ssize(node.inputs) ? node.inputs[index] : "";
    }
    // An output that is also an input or another output already has a name, so an Identity node copies it.
    std::vector<SourceNode> copies;
    for (int index = 0; index < std::ssize(node.outputs); ++index) {
      const std::string& name = node.outputs[index];
      if (name.empty() || frame.arguments.emplace(source.output(index), name).second) continue;
      copies.push_back(
          {{"Identity", name, {frame.outer_name(source.output(index))}, {name}, {}, where_, frame.opset}});
    }
    add_nodes(source.node(), frame);
    graph_.nodes.insert(graph_.nodes.end(), copies.begin(), copies.end());
  }

  Location where_;
  InlinedGraph graph_;
  std::map<std::string, std::map<std::string, Function>> functions_;  ///< The keys are name, then overload.
  std::set<std::string> taken_;
  std::map<std::string, int> attempts_;
  int64_t inlined_nodes_ = 0;
};

}  // namespace

std::vector<SourceNode> plain_nodes_of(const onnx::GraphProto& subgraph, const Node& owner) {
  std::vector<SourceNode> nodes;
  for (const onnx::NodeProto& source : subgraph.node()) {
    if (!source.output().empty()) nodes.push_back(in_frame(source, {owner.opset}, owner.location));
  }
  return nodes;
}

InlinedGraph inline_functions(const onnx::ModelProto& model, const Location& where) {
  return Inliner(model, where).result();
}

}  // namespace tilesim
