#include "workloads/import/yaml/workload.hpp"

#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

TEST(WorkloadFile, LinksValuesToTheirProducersAndUsers) {
  const Graph graph =
      graph_of("x: {shape: [2, 3]}",
               "{name: a, op: tanh}, {name: b, op: mul, inputs: [a, a]}, {name: c, op: sub, inputs: [b, a]}");
  EXPECT_EQ(value_named(graph, "x").producer, std::nullopt);
  EXPECT_EQ(value_named(graph, "b").producer, 1);
  EXPECT_THAT(value_named(graph, "a").users, ElementsAre(1, 1, 2));
  EXPECT_EQ(graph.operators[2].operand("b"), graph.ids_by_name.at("a"));
  EXPECT_THAT(graph.outputs, ElementsAre(graph.ids_by_name.at("c")));
}

TEST(WorkloadFile, KeepsHintsOutOfTheMeaning) {
  const Graph graph = graph_of("x: {shape: [1, 2, 9, 9]}, w: {shape: [4, 2, 3, 3]}",
                               "{name: a, op: conv, inputs: [x, w]}, {name: b, op: conv, inputs: [x, w], "
                               "unit: tiles, algorithm: winograd}, "
                               "{name: c, op: conv, inputs: [x, w], stride: 2, padding: same}");
  const auto meaning = [&](OperatorId index) -> const Meaning& { return graph.operators[index]; };
  EXPECT_TRUE(meaning(0) == meaning(1));
  EXPECT_FALSE(meaning(0) == meaning(2));
  EXPECT_EQ(graph.operators[1].hints.unit, Unit::tiles);
  EXPECT_THAT(value_named(graph, "c").type.shape, ElementsAre(1, 4, 5, 5));
}

TEST(WorkloadFile, TakesWhatFeedsOnlyWeightsAsConstant) {
  const Graph graph = graph_of(
      "x: {shape: [2, 2], dtype: float16}, w: {shape: [2, 2]}, both: {shape: [2, 2], dtype: float16}",
      "{name: w16, op: cast, inputs: [w], to: float16}, {name: a, op: matmul, inputs: [x, w16]}, "
      "{name: b, op: matmul, inputs: [both, both]}");
  EXPECT_EQ(value_named(graph, "w").role, Role::constant);
  EXPECT_EQ(value_named(graph, "x").role, Role::input);
  EXPECT_EQ(value_named(graph, "both").role, Role::input);
}

TEST(WorkloadFile, ExpandsABlockOnceForEachName) {
  const Graph graph = graph_of(
      "x: {shape: [4]}", "{name: [one, two], block: gate}",
      "blocks: {gate: [{name: $name.s, op: sigmoid}, {name: $name, op: mul, inputs: [$name.s, $input]}]}");
  ASSERT_THAT(types_in(graph), ElementsAre("sigmoid", "mul", "sigmoid", "mul"));
  EXPECT_THAT(graph.operators[3].operands,
              ElementsAre(graph.ids_by_name.at("two.s"), graph.ids_by_name.at("one")));
}

TEST(WorkloadFile, NamesTheLineOfAMistake) {
  const std::string message = message_of<InputError>(
      [] { graph_of("x: {shape: [2, 3]}", "{name: a, op: exp},\n {name: b, op: where, inputs: [a]}"); });
  EXPECT_THAT(message, HasSubstr("w.yaml:3"));
}

}  // namespace
}  // namespace tilesim::test
