#include "workloads/passes/target.hpp"

#include "models/arch/loader.hpp"
#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

TEST(TargetPasses, TakeThePartialsFromTheHintsOrElseFromTheTiles) {
  Graph graph = graph_of(
      "x: {shape: [8, 8], dtype: float8_143}",
      "{name: a, op: matmul, inputs: [x, x]}, {name: b, op: matmul, inputs: [x, x], partials: float32}");
  choose_partials(graph, load_architecture("c600"));
  EXPECT_EQ(graph.operators[0].mapping.partials, &formats::float16);
  EXPECT_EQ(graph.operators[1].mapping.partials, &formats::float32);
  EXPECT_EQ(graph.operators[0].hints.partials, nullptr);
}

TEST(TargetPasses, TransformOnlyTheConstantFiltersOfWinogradConvolutions) {
  Graph graph = graph_of(
      "x: {shape: [1, 2, 8, 8]}, w: {shape: [5, 2, 3, 3]}, late: {shape: [5, 2, 3, 3], role: input}",
      "{name: a, op: conv, inputs: [x, w], algorithm: winograd}, {name: b, op: conv, inputs: [x, w]}, "
      "{name: c, op: conv, inputs: [x, late], algorithm: winograd}");
  add_transformed_filters(graph);
  EXPECT_EQ(graph.type_of(graph.operators[0].mapping.transformed_filter.value()).elements(), 4 * 4 * 5 * 2);
  EXPECT_FALSE(graph.operators[1].mapping.transformed_filter);
  EXPECT_FALSE(graph.operators[2].mapping.transformed_filter);
}

TEST(TargetPasses, GiveChannelScalesAnOperand) {
  Graph graph = graph_of("x: {shape: [2, 2], dtype: float8_143}", "{name: y, op: matmul, inputs: [x, x]}");
  graph.operators[0].epilogue.channel_scales = {-3, 5};
  add_scale_tensors(graph);
  ASSERT_TRUE(graph.operators[0].has(operand_name::channel_scales));
  EXPECT_EQ(graph.operators[0].inputs().size(), 2);
  EXPECT_THAT(operand_values(graph, graph.operators[0], operand_name::channel_scales), ElementsAre(-3, 5));
}

}  // namespace
}  // namespace tilesim::test
