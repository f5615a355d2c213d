#include "workloads/passes/batch.hpp"

#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

TEST(Batch, ReachesEveryResultAndNoWeight) {
  Graph graph = graph_of("x: {shape: [1, 3, 4]}",
                         "{name: f, op: reshape, shape: [1, 12]}, {name: y, op: dense, features: 5}");
  set_batch(graph, 7);
  EXPECT_THAT(value_named(graph, "f").type.shape, ElementsAre(7, 12));
  EXPECT_THAT(value_named(graph, "y").type.shape, ElementsAre(7, 5));
  EXPECT_THAT(value_named(graph, "y.weight").type.shape, ElementsAre(5, 12));
}

TEST(Batch, IsRefusedWhereSamplesWouldMix) {
  Graph graph = graph_of("x: {shape: [1, 3]}", "{name: mixing, op: softmax, axis: 0}");
  EXPECT_THAT(message_of<InputError>([&] { set_batch(graph, 2); }), HasSubstr("'mixing'"));
}

}  // namespace
}  // namespace tilesim::test
