#include "isa/numerics/mac.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "tests/helpers/sram.hpp"

namespace tilesim::test {
namespace {

using namespace formats;

struct Dot {
  const Format& operands;
  std::vector<float> inputs;
  std::vector<float> weights;

  float by(const std::string& mac, float partial = 0, const Format& partials = float32,
           int log2_scale = 0) const {
    return accumulate(mac_unit(mac).record_for(operands, operands), {&operands, &operands, &partials, 2},
                      partial, inputs, weights, log2_scale);
  }
};

TEST(Mac, TheDefaultFusesEachProductAndRoundsThePartialOnce) {
  // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24. A separate multiplication would lose the last term.
  EXPECT_EQ((Dot{float32, {1, 1 + 0x1p-12F}, {-1, 1 + 0x1p-12F}}.by("ipu", 0, float32, 11)), 1 + 0x1p-13F);
  const Dot ones{float16, {1, 1}, {1, 1}};
  EXPECT_EQ(ones.by("ipu", 2048, float16), 2050);
  EXPECT_EQ(ones.by("ipu", 2048, float16, -1), 2048);
}

TEST(Mac, AlignsToTheSumOfTheFactorsExponents) {
  // 1.5 x 1.5 counts as 2^0, although it is 2.25, so 2^-2 is the last place.
  const Dot dot{float16, {1.5, 0.375, -0.125}, {1.5, 1, 1}};
  EXPECT_EQ(dot.by("{terms: 3, alignment_bits: 2, fraction_bits: 23, rounding: up}"), 2.5);
  // The smallest subnormal counts as 2^-6, which leaves nothing of 2^-9.
  EXPECT_EQ((Dot{float8_e4m3fn, {0x1p-9F}, {1}}.by(
                "{terms: 1, alignment_bits: 2, fraction_bits: 23, rounding: up}")),
            0);
}

TEST(Mac, PromotionRescuesWhatAChainLoses) {
  const Dot dot{float16, {1, 1, 1, 1}, {1, 1, 1, 1}};
  const std::string narrow =
      "{terms: 1, alignment_bits: exact, fraction_bits: 3, rounding: toward_zero, promotion_interval: ";
  EXPECT_EQ(dot.by(narrow + "never}", 16), 16);
  EXPECT_EQ(dot.by(narrow + "block}", 16), 20);
  EXPECT_EQ(dot.by(narrow + "3}", 16), 20);
}

TEST(Mac, TheExactUnitRoundsOnce) {
  // The tie at 1 + 2^-24 is broken by a term that no double beside it could hold.
  EXPECT_EQ((Dot{float32, {0x1p60F, 1, 0x1p-24F, 0x1p-60F, -0x1p60F}, {0x1p60F, 1, 1, 0x1p-60F, 0x1p60F}}.by(
                "exact")),
            1 + 0x1p-23F);
}

TEST(Mac, ValuesThatAreNotFinitePassThrough) {
  const float infinity = std::numeric_limits<float>::infinity();
  EXPECT_EQ((Dot{float16, {infinity, 1}, {-1, 1}}.by("h100")), -infinity);
  EXPECT_TRUE(std::isnan(Dot{float16, {infinity, 1}, {-1, 1}}.by("h100", infinity)));
  EXPECT_TRUE(std::isnan(Dot{float16, {infinity}, {0}}.by("exact")));
}

}  // namespace
}  // namespace tilesim::test
