#include "workloads/import/scalesim/topology.hpp"

#include "tests/helpers/graphs.hpp"
#include "workloads/ops/contraction.hpp"

namespace tilesim::test {
namespace {

TEST(Topology, ARowOfConvolutionSizesIsALayer) {
  const TemporaryFile file(
      "conv.csv",
      "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides,\n"
      "first, 9, 11, 3, 3, 4, 8, 2,\n");
  const Graph graph = read_scalesim_topology(file.path, formats::int8, 2);
  ASSERT_THAT(types_in(graph), ElementsAre("conv"));
  EXPECT_EQ(mac_count(graph, graph.operators[0]), 2 * (4 * 5) * 8 * (3 * 3 * 4));
}

TEST(Topology, ItsProductsAreIndependentOutputs) {
  const TemporaryFile file("gemm.csv", "Layer, M, N, K,\na, 2, 3, 5,\nb, 7, 11, 13,\n");
  const Graph graph = read_scalesim_topology(file.path, formats::float16, 10);
  ASSERT_EQ(graph.outputs.size(), 2);
  EXPECT_EQ(mac_count(graph, graph.operators[0]), 20 * 3 * 5);
  EXPECT_EQ(to_string(graph.type_of(graph.outputs[1])), "float16 [70, 11]");
  EXPECT_THAT(graph.values[graph.outputs[0]].users, IsEmpty());
}

}  // namespace
}  // namespace tilesim::test
