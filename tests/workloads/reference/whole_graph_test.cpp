#include "workloads/reference/whole_graph.hpp"

#include <limits>

#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

TEST(WholeGraph, AnInfiniteWeightDoesNotMultiplyThePadding) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  Graph graph = graph_of(
      "x: {value: [[[[1, 2]]]], dtype: float32}, w: {shape: [4, 1, 1, 3], dtype: float32, role: constant}",
      "{name: y, op: conv, inputs: [x, w], padding: same}");
  Value& w = graph.values[graph.ids_by_name.at("w")];
  w.data = tensor_of(w.type, std::vector<double>{inf, 1, 1, 1, 1, 1, 0, 2, 0, 5, 0, 3});
  EXPECT_THAT(evaluate_graph(graph, 0), ElementsAre(3, inf, 3, 3, 2, 4, 6, 5));
}

TEST(WholeGraph, ObservesEachOperandOfAProductWhoeverReadsItFirst) {
  const Graph graph = graph_of(
      "x: {value: [[1, -2]], dtype: float32}, w: {value: [[3, 0], [0, 4]], dtype: float32, role: constant}, "
      "v: {value: [[-7, 1], [1, 1]], dtype: float32, role: constant}",
      "{name: h, op: matmul, inputs: [x, w]}, {name: g, op: add, inputs: [h, v]}, "
      "{name: y, op: matmul, inputs: [g, v]}");
  Observations seen;
  observe_operands(graph, 0, seen);
  const auto largest = [&](const char* name) { return seen.at(graph.ids_by_name.at(name)).largest; };
  EXPECT_EQ(largest("x"), 2);
  EXPECT_EQ(largest("w"), 4);
  EXPECT_EQ(largest("v"), 7);
  EXPECT_EQ(largest("g"), 7) << "g is [[-4, -7], [4, -7]]";
  EXPECT_EQ(largest("h"), 0) << "no product reads h";
}

}  // namespace
}  // namespace tilesim::test
