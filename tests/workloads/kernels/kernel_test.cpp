#include "workloads/kernels/kernel.hpp"

#include "tests/helpers/graphs.hpp"
#include "workloads/kernels/builder.hpp"

namespace tilesim::test {
namespace {

Cast scaled_cast(const Address& from, const Address& to) {
  return {.from = &formats::float16,
          .to = find_format("float8_143"),
          .count = 4,
          .source = from,
          .destination = to,
          .scale = {.argument = Log2Scale::Argument::of_operator}};
}

/// Casts from its operand into its second scratch buffer, and from there into its result.
Kernel two_casts() {
  KernelBuilder builder(1);
  builder.take("unused", 16);
  const Address between = builder.take("between", 8);
  builder.run(scaled_cast(operand_address(1) + 2, between), {0});
  builder.run(scaled_cast(between, result_address()), {0});
  return std::move(builder).finish();
}

TEST(Kernel, BindingReplacesSymbolsByAddressesAndScalesByNumbers) {
  std::vector<Instruction> code;
  const Kernel kernel = two_casts();
  bind_kernel(kernel, {{100, 200}, {300}, scratch_at(kernel, 1000), std::pair(-5, 0)}, code);
  ASSERT_EQ(code.size(), 2);
  EXPECT_THAT(code_text(code), HasSubstr("source=202 destination=1016"));
  EXPECT_THAT(code_text(code), HasSubstr("source=1016 destination=300"));
  EXPECT_EQ(std::get<Cast>(code[1].operation).scale.immediate, -5);
}

TEST(Kernel, ACallBoundInTwoStagesEqualsOneBoundAtOnce) {
  const Kernel callee = two_casts();
  KernelBuilder builder(1);
  builder.take("own", 40);
  builder.call(callee, {{0, operand_address(0) + 50}, {result_address()}, builder.allocate_for(callee, 0)});
  const Kernel caller = std::move(builder).finish();
  std::vector<Instruction> nested;
  std::vector<Instruction> direct;
  bind_kernel(caller, {{150}, {300}, scratch_at(caller, 960), std::pair(-5, 0)}, nested);
  bind_kernel(callee, {{100, 200}, {300}, scratch_at(callee, 1000), std::pair(-5, 0)}, direct);
  EXPECT_EQ(code_text(nested), code_text(direct));
}

TEST(Kernel, ReleasedScratchIsUsedAgain) {
  KernelBuilder builder(1);
  builder.take("kept", 8);
  const size_t mark = builder.mark();
  builder.take("first", 64);
  builder.release(mark);
  builder.take("second", 32);
  const Kernel kernel = std::move(builder).finish();
  EXPECT_THAT(kernel.scratch_offsets, ElementsAre(0, 8, 8));
  EXPECT_EQ(kernel.scratch_bytes, 72);
}

}  // namespace
}  // namespace tilesim::test
