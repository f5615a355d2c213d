#include "workloads/passes/conversion.hpp"

#include "tests/helpers/graphs.hpp"
#include "workloads/ops/operand_blocks.hpp"
#include "workloads/passes/blocks.hpp"

namespace tilesim::test {
namespace {

Graph converted_to(const std::string& format, const std::string& ops) {
  Graph graph =
      graph_of("x: {value: [[3, -1]], dtype: float32}, w: {value: [[10, 2], [0, 1]], dtype: float32}", ops);
  ask_for_formats(graph, {find_format(format)});
  Observations observations;
  observe_operands(graph, 0, observations);
  convert_formats(graph, observations, 0);
  graph.relink();
  return graph;
}

TEST(Conversion, ScalesEachOperandToTheTopOfItsFormatAndUndoesThatInTheProduct) {
  // The format ends at 240. It holds 3 * 2^6 and 10 * 2^4, and neither with one more power of two.
  const Graph graph = converted_to("float8_143", "{name: y, op: matmul, inputs: [x, w]}");
  ASSERT_THAT(types_in(graph), ElementsAre("cast", "matmul"));
  EXPECT_EQ(graph.operators[0].epilogue.log2_scale, 6);
  EXPECT_EQ(graph.values[graph.operators[1].operand("weights")].log2_scale, 4);
  EXPECT_EQ(graph.operators[1].epilogue.log2_scale, -10);
  EXPECT_EQ(to_string(graph.type_of(graph.outputs.front())), "float16 [1, 2]");
}

TEST(Conversion, CastsATensorOnceForAllItsReaders) {
  const Graph graph = converted_to(
      "float8_143", "{name: a, op: matmul, inputs: [x, w]}, {name: b, op: matmul, inputs: [x, w]}");
  ASSERT_THAT(types_in(graph), ElementsAre("cast", "matmul", "matmul"));
  EXPECT_EQ(graph.operators[1].operands, graph.operators[2].operands);
}

TEST(Conversion, ToAWideFormatNeedsNeitherCastsNorScales) {
  const Graph graph = converted_to("bfloat16", "{name: a, op: matmul, inputs: [x, w]}, {name: b, op: tanh}");
  ASSERT_THAT(types_in(graph), ElementsAre("matmul", "tanh"));
  EXPECT_FALSE(graph.operators[0].epilogue.log2_scale);
  for (const ValueId id : graph.boundary_values()) EXPECT_EQ(graph.type_of(id).format->name, "bfloat16");
}

TEST(Conversion, RunsMxBlocksAlongTheSummedAxisOfBothOperands) {
  Graph graph = converted_to("mxfp4_e2m1", "{name: y, op: matmul, inputs: [x, w]}");
  assign_blocks(graph);
  ASSERT_THAT(types_in(graph), ElementsAre("cast", "matmul"));
  const auto blocks_of_operand = [&](std::string_view name) {
    return graph.values[graph.operators[1].operand(name)].blocks;
  };
  EXPECT_TRUE(are_same_blocks(blocks_of_operand("input"), blocks_along({1, 2}, 1, {1, 32})));
  EXPECT_TRUE(are_same_blocks(blocks_of_operand("weights"), blocks_along({2, 2}, 0, {1, 32})));
  EXPECT_FALSE(are_same_blocks(blocks_of_operand("weights"), blocks_along({2, 2}, 1, {1, 32})));
}

}  // namespace
}  // namespace tilesim::test
