#include "workloads/ops/table.hpp"

#include <set>

#include "models/arch/loader.hpp"
#include "sim/session/session.hpp"
#include "tests/helpers/graphs.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim::test {
namespace {

/// The inputs are positive but for the first, because some are divisors or variances. Both sides must give
/// NaN outside a function's domain.
Value operand_for(const OpDefinition& definition, std::string_view name) {
  const bool is_first = name == definition.operands.front();
  const bool is_whole = name == "condition" || (!definition.on_floats && definition.on_row == nullptr);
  Value value{.name = std::string(name),
              .type = {is_whole ? &formats::int32 : &formats::float32, is_first ? Shape{20, 50} : Shape{50}},
              .role = Role::input,
              .distribution = {Distribution::Kind::uniform, is_first ? -4 : 0.5, is_first ? 8.0 : 4.0}};
  if (name == "positions") value.distribution = {Distribution::Kind::linspace, 0, 49};
  return value;
}

Graph graph_applying(const OpDefinition& definition) {
  Graph graph;
  Meaning meaning = meaning_of(definition.name);
  if (meaning.is<ReductionAttributes>()) meaning.as<ReductionAttributes>().axes = {1};
  std::vector<ValueId> operands;
  for (const std::string_view name : definition.operands) {
    operands.push_back(graph.add(operand_for(definition, name)));
  }
  graph.outputs = {append(graph, {"y", {}, meaning, operands})};
  return graph;
}

TEST(OperatorTable, EachBodyAgreesWithItsFloat64Definition) {
  const Architecture arch = load_architecture("mini");
  Machine machine(arch, false);
  Names checked;
  for (const OpDefinition& definition : op_table()) {
    // These two need quantized tensors, and TFLite's own results check them.
    if (!definition.body || definition.name.ends_with("quantize")) continue;
    Session session(graph_applying(definition), arch, {});
    session.load(machine);
    session.run(0, [](const Section&, const SectionCounters&) {});
    const std::vector<double> wanted = evaluate_graph(session.graph(), 0);
    EXPECT_THAT(values_of(session.read_output(session.graph().outputs.front())),
                testing::Pointwise(testing::NanSensitiveDoubleNear(1e-6 * largest_magnitude(wanted)), wanted))
        << definition.name;
    checked.emplace_back(definition.name);
  }
  EXPECT_THAT(checked, testing::IsSupersetOf({"add", "exp", "batch_norm", "softmax", "layer_norm"}));
}

TEST(OperatorTable, HasNoNameTwice) {
  std::set<std::string_view> names;
  for (const OpDefinition& definition : op_table()) {
    EXPECT_TRUE(names.insert(definition.name).second) << definition.name;
  }
}

}  // namespace
}  // namespace tilesim::test
