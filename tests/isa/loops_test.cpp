#include "isa/loops.hpp"

#include "support/error.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

std::string fill_in(const std::string& loops) {
  return "fill " + loops + " tiles=0 element_bytes=1 shape=[1] destination=1000[1]\n";
}

Shape filled_addresses(const std::string& instructions) {
  Shape addresses;
  for (const Instruction& run : unrolled(section_of(instructions).instructions)) {
    addresses.push_back(std::get<Fill>(run.operation).destination.address.offset);
  }
  return addresses;
}

TEST(Loops, RunIterationByIterationAndAdvanceWithEachRun) {
  EXPECT_EQ(filled_addresses(fill_in("loop=0-3[1]") + fill_in("loop=1-3/2[100]")),
            Shape({1000, 1001, 1000, 1002, 1003, 1100}));
  EXPECT_EQ(filled_addresses(fill_in("loop=0-1[-100] loop=1-2[10]") + fill_in("loop=0-1[1]")),
            Shape({1000, 1000, 1010, 1001, 900, 910}));
}

TEST(Loops, AreWrittenAsTheyWereRead) {
  const std::string line = fill_in("loop=3 loop=0-6/2[-64] loop=2-4");
  EXPECT_THAT(to_text(section_of(line)), testing::HasSubstr(line));
}

TEST(Loops, ThatCannotRunAreRefusedWithTheirLine) {
  for (const char* loops : {"loop=3-2", "loop=0-4/0", "loop=0-4[1,2]", "loop=0-99999 loop=0-99999"}) {
    EXPECT_THAT(message_of<InputError>([&] { section_of(fill_in(loops)); }), testing::StartsWith("p.txt:3"))
        << loops;
  }
}

}  // namespace
}  // namespace tilesim::test
