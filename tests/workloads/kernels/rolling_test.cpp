#include "workloads/kernels/rolling.hpp"

#include "isa/loops.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

Instruction fill_run(int64_t elements, const Address& address, const Shape& iteration) {
  return {Fill{1, {elements}, {address, {1}}}, {0}, 0, only_in(iteration)};
}

std::vector<Operation> operations_of(const std::vector<Instruction>& runs) {
  std::vector<Operation> operations;
  operations.reserve(runs.size());
  for (const Instruction& run : runs) operations.push_back(run.operation);
  return operations;
}

TEST(Rolling, CodeDoesNotGrowWithTheIterations) {
  const auto instructions_for = [](int64_t steps) {
    std::vector<Instruction> runs;
    for (int64_t outer = 0; outer < steps; ++outer) {
      for (int64_t inner = 0; inner < steps; ++inner) {
        runs.push_back(fill_run(1, 1000 * outer + 4 * inner, {outer, inner}));
        runs.push_back(
            fill_run(2, {0, {Symbol::Kind::scratch, static_cast<uint32_t>(inner % 2)}}, {outer, inner}));
      }
    }
    return rolled(runs).size();
  };
  // The second fill alternates between two buffers, and needs an instruction for each.
  EXPECT_EQ(instructions_for(8), 3);
  EXPECT_EQ(instructions_for(100), 3);
}

TEST(Rolling, UnrollsToTheSameRunsInTheSameOrder) {
  Random random(17);
  size_t all_runs = 0;
  size_t all_instructions = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const Shape counts{random.between(1, 7), random.between(1, 7), random.between(1, 4)};
    const int64_t oddities = random.between(0, 2);
    std::vector<Instruction> runs;
    for (int64_t step = 0; step < counts[0] * counts[1] * counts[2]; ++step) {
      const int64_t inner = step % counts[1];
      const int64_t kind = step / counts[1] % counts[2];
      const int64_t outer = step / counts[1] / counts[2];
      if (random.between(0, 30) < oddities) continue;
      const int64_t address =
          outer * 64 + (kind == 1 ? step % 2 : inner) * 8 + (random.between(0, 30) < oddities ? 1 : 0);
      runs.push_back(fill_run(1 + kind % 2, address, {outer, kind, inner}));
      if (inner % 3 == trial % 4) runs.push_back(runs.back());
    }
    const std::vector<Instruction> code = rolled(runs);
    ASSERT_TRUE(operations_of(unrolled(code)) == operations_of(runs)) << trial;
    all_runs += runs.size();
    all_instructions += code.size();
  }
  EXPECT_LT(all_instructions, all_runs * 2 / 3);
}

}  // namespace
}  // namespace tilesim::test
