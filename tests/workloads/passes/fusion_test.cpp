#include "workloads/passes/fusion.hpp"

#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

const std::string small_layer =
    "x: {shape: [1, 2]}, w: {value: [[1, 2], [3, 4]], dtype: float32}, "
    "two: {value: [2, 10], dtype: float32, role: constant}, one: {value: [1, 1], dtype: float32, role: "
    "constant}";

Graph fused_layers(const std::string& ops, const std::string& rest = "") {
  Graph graph = graph_of(small_layer, "{name: y, op: matmul, inputs: [x, w]}, " + ops, rest);
  precompute_parameters(graph, 0);
  fuse_layers(graph, 0);
  return graph;
}

TEST(Fusion, MovesSumsAndProductsIntoTheWeightsAndTheBias) {
  const Graph graph = fused_layers(
      "{name: a, op: add, inputs: [one, y]}, {name: b, op: mul, inputs: [a, two]}, {name: c, op: clip, max: "
      "6}");
  ASSERT_THAT(types_in(graph), ElementsAre("matmul"));
  const Operator& op = graph.operators.front();
  EXPECT_THAT(operand_values(graph, op, "weights"), ElementsAre(2, 20, 6, 40));
  EXPECT_THAT(operand_values(graph, op, "bias"), ElementsAre(2, 10));
  EXPECT_EQ(op.epilogue.clamp, ClampRange{.highest = 6});
  EXPECT_EQ(op.results, graph.outputs);
}

TEST(Fusion, TurnsABatchNormIntoAFactorAndAnOffset) {
  // The deviation is sqrt(1 + 3), so the factors are two / 2 and the offsets are one - one * factors.
  const Graph graph = fused_layers("{name: n, op: batch_norm, inputs: [y, two, one, one, one], epsilon: 3}");
  ASSERT_THAT(types_in(graph), ElementsAre("matmul"));
  EXPECT_THAT(operand_values(graph, graph.operators.front(), "weights"), ElementsAre(1, 10, 3, 20));
  EXPECT_THAT(operand_values(graph, graph.operators.front(), "bias"), ElementsAre(0, -4));
}

TEST(Fusion, StopsAtAClampAnOutputASecondReaderAndAnotherUnit) {
  EXPECT_THAT(types_in(fused_layers("{name: a, op: relu}, {name: b, op: add, inputs: [a, one]}")),
              ElementsAre("matmul", "add"));
  EXPECT_THAT(types_in(fused_layers("{name: a, op: relu}", "outputs: [y, a]")),
              ElementsAre("matmul", "relu"));
  EXPECT_THAT(types_in(fused_layers("{name: a, op: relu}, {name: b, op: tanh, inputs: [y]}")),
              ElementsAre("matmul", "relu", "tanh"));
  EXPECT_THAT(types_in(fused_layers("{name: a, op: relu, unit: host}")), ElementsAre("matmul", "relu"));
}

TEST(Fusion, LeavesSharedWeightsAloneForTheirOtherReader) {
  const Graph graph =
      fused_layers("{name: a, op: mul, inputs: [y, two]}, {name: b, op: matmul, inputs: [a, w]}");
  ASSERT_THAT(types_in(graph), ElementsAre("matmul", "matmul"));
  EXPECT_THAT(operand_values(graph, graph.operators[0], "weights"), ElementsAre(2, 20, 6, 40));
  EXPECT_THAT(operand_values(graph, graph.operators[1], "weights"), ElementsAre(1, 2, 3, 4));
}

TEST(Fusion, PutsACastIntoTheEpilogue) {
  Graph graph =
      graph_of(small_layer,
               "{name: y, op: matmul, inputs: [x, w]}, {name: c, op: cast, to: float8_143, log2_scale: 3}");
  fuse_casts(graph);
  ASSERT_THAT(types_in(graph), ElementsAre("matmul"));
  const FusedCast cast = graph.operators.front().epilogue.cast.value();
  EXPECT_EQ(cast.from->name, "float32");
  EXPECT_EQ(cast.attributes.to->name, "float8_143");
  EXPECT_EQ(cast.log2_scale, 3);
}

}  // namespace
}  // namespace tilesim::test
