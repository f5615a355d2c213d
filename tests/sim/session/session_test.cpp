#include "sim/session/session.hpp"

#include "models/arch/loader.hpp"
#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

class SessionOn : public testing::TestWithParam<std::string> {};

TEST_P(SessionOn, LoadsOnceAndRunsWithNewInputs) {
  const Architecture arch = load_architecture(GetParam());
  Machine machine(arch, false);
  Session session(
      graph_of("x: {value: [[1, 1]], dtype: float32}, w: {value: [[1, 2], [3, -4]], dtype: float32}",
               "{name: y, op: matmul, inputs: [x, w]}, {name: z, op: relu}"),
      arch, {});
  int64_t cycles = 0;
  const auto run = [&] {
    cycles = 0;
    session.run(0, [&](const Section&, const SectionCounters& counters) { cycles += counters.cycles; });
    return values_of(session.read_output(session.graph().outputs.front()));
  };
  session.load(machine);
  EXPECT_THAT(run(), ElementsAre(4, 0));
  const int64_t first_cycles = cycles;

  const ValueId x = session.graph().ids_by_name.at("x");
  session.graph().values[x].data = tensor_of(session.graph().type_of(x), std::array{10.0, -1.0});
  session.reload(x);
  EXPECT_THAT(run(), ElementsAre(7, 24));
  EXPECT_EQ(cycles, first_cycles);
}

INSTANTIATE_TEST_SUITE_P(Presets, SessionOn, testing::Values("mini", "vanilla", "hybrid"));

}  // namespace
}  // namespace tilesim::test
