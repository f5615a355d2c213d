#include "workloads/import/onnx/node.hpp"

#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

class OnnxNode : public testing::Test {
 protected:
  void input(const std::string& name, const Shape& shape) {
    scope[name] = graph.add({name, {&formats::float32, shape}, Role::input});
  }

  void constant(const std::string& name, const Format& format, const std::vector<double>& values) {
    const Shape shape{std::ssize(values)};
    scope[name] =
        graph.add(constant_of(name, {onnx_type_of(format), shape, tensor_of({&format, shape}, values)}, {}));
  }

  /// Reads the node, and returns its output.
  const Value& read(Node node) {
    node.outputs = {node.name};
    NodeReader reader(node, scope, graph, &types);
    reader_for(node.type)(reader);
    return graph.values[scope.at(node.name)];
  }

  Graph graph;
  Scope scope;
  ModelState types;
};

TEST_F(OnnxNode, EachPlainNodeBecomesItsRowOfTheTable) {
  input("x", {2, 3});
  scope["flags"] = graph.add({"flags", {&formats::int8, {2, 3}}, Role::input});
  for (const auto& [type, op] : plain_nodes()) {
    const OpDefinition& definition = *meaning_of(op).definition;
    Names inputs(definition.operands.size(), definition.on_floats ? "x" : "flags");
    if (op == "where") inputs.front() = "flags";
    read({std::string(type), std::string(op), inputs});
    EXPECT_EQ(graph.operators.back().type(), op);
    EXPECT_EQ(graph.operators.back().parameters, meaning_of(op).parameters);
  }
  EXPECT_EQ(graph.operators.size(), plain_nodes().size());
}

TEST_F(OnnxNode, AttributesBecomeParametersAndAxes) {
  input("x", {2, 3, 4});
  read({"LayerNormalization", "y", {"x", "x", ""}, {}, {{"axis", {{1}}}, {"epsilon", {{0.5}}}}});
  const Operator& op = graph.operators.back();
  EXPECT_THAT(op.as<ReductionAttributes>().axes, ElementsAre(1, 2));
  EXPECT_EQ(op.parameter("epsilon"), 0.5);
  EXPECT_THAT(op.operand_names, ElementsAre("x", "scale"));
}

TEST_F(OnnxNode, SoftmaxFollowsItsOpset) {
  input("x", {2, 3, 4});
  read({.type = "Softmax", .name = "old", .inputs = {"x"}, .opset = 12});
  read({.type = "Softmax", .name = "new", .inputs = {"x"}, .opset = 13});
  EXPECT_THAT(graph.operators[0].as<ReductionAttributes>().axes, ElementsAre(1, 2));
  EXPECT_THAT(graph.operators[1].as<ReductionAttributes>().axes, ElementsAre(2));
}

TEST_F(OnnxNode, ArithmeticOnConstantsIsFoldedInTheirOwnType) {
  constant("a", formats::int32, {-7, 0x1p31 - 1});
  constant("b", formats::int32, {2, 1});
  EXPECT_THAT(values_of(read({"Div", "quotient", {"a", "b"}}).data.read()), ElementsAre(-3, 0x1p31 - 1));
  EXPECT_THAT(values_of(read({"Add", "sum", {"a", "b"}}).data.read()), ElementsAre(-5, -0x1p31));
  EXPECT_THAT(graph.operators, IsEmpty());
}

TEST_F(OnnxNode, AShapeThatOnlyTheRunGivesIsRefused) {
  input("x", {2, 3});
  input("shape", {2});
  EXPECT_THAT(message_of<InputError>([&] {
                read({"Reshape", "y", {"x", "shape"}});
              }),
              HasSubstr("Reshape 'y': 'shape' must be known before the run"));
}

}  // namespace
}  // namespace tilesim::test
