#include "workloads/passes/pipeline.hpp"

#include <fmt/format.h>

#include "models/arch/loader.hpp"
#include "tests/helpers/graphs.hpp"
#include "workloads/passes/conversion.hpp"

namespace tilesim::test {
namespace {

Graph random_network(Random& random) {
  const Names layers{"op: conv, filters: 4, kernel_shape: 1",
                     "op: conv, filters: 4, kernel_shape: 3, padding: same, bias: true",
                     "op: batch_norm",
                     "op: relu",
                     "op: tanh",
                     "op: softmax",
                     "op: add, inputs: [@, c]",
                     "op: mul, inputs: [c, @]",
                     "op: add, inputs: [@, v0]"};
  Names ops{"{name: v0, op: conv, filters: 4, kernel_shape: 1}"};
  for (int index = 1; index < 8; ++index) {
    const std::string& layer = layers[random.between(0, std::ssize(layers) - 1)];
    ops.push_back(
        fmt::format("{{name: v{}, {}}}", index, replaced(layer, "@", fmt::format("v{}", index - 1))));
  }
  return graph_of(
      "x: {shape: [1, 4, 3, 3], init: normal}, c: {shape: [4, 1, 1], init: normal, role: constant}",
      joined(ops));
}

void expect_linked(const Graph& graph) {
  for (OperatorId index = 0; index < graph.operators.size(); ++index) {
    const Operator& op = graph.operators[index];
    EXPECT_EQ(op.operands.size(), op.operand_names.size());
    EXPECT_EQ(graph.values[op.result()].producer, index);
    for (const ValueId id : op.operands) {
      EXPECT_THAT(graph.values[id].users, Contains(index));
      EXPECT_TRUE(graph.values[id].role != Role::result || graph.values[id].producer.value() < index);
    }
  }
}

TEST(Pipeline, EachPassKeepsTheFloat64ResultAndTheLinks) {
  const Architecture arch = load_architecture("c600");
  Random random(16);
  for (int trial = 0; trial < 40; ++trial) {
    Graph graph = random_network(random);
    const std::vector<double> wanted = evaluate_graph(graph, 0);
    if (trial % 2 == 1) ask_for_formats(graph, {find_format("float8_143")});
    size_t passes = 0;
    const auto check = [&](std::string_view pass, const Graph& after) {
      SCOPED_TRACE(fmt::format("after {}:\n{}", pass, to_text(after)));
      EXPECT_EQ(pass, all_passes()[passes++].name);
      expect_linked(after);
      // Only the constants that fusion computes are rounded, and they are float32.
      EXPECT_THAT(evaluate_graph(after, 0),
                  testing::Pointwise(testing::DoubleNear(1e-5 * largest_magnitude(wanted)), wanted));
    };
    run_passes(graph, {.arch = &arch, .after_each = check});
    EXPECT_EQ(passes, all_passes().size());
  }
}

}  // namespace
}  // namespace tilesim::test
