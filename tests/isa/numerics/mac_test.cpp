#include "isa/numerics/mac.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cfenv>
#include <cmath>
#include <vector>

#include "tests/helpers/matchers.hpp"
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

#ifdef __aarch64__
constexpr Tininess host_tininess = Tininess::before_rounding;
#else
constexpr Tininess host_tininess = Tininess::after_rounding;
#endif

/// Favours the ends of the exponent's range, and significands with long runs of one bit.
float awkward_float(Random& random) {
  constexpr std::array exponents{0, 0, 1, 63, 64, 103, 126, 127, 128, 190, 254, 255};
  const int64_t exponent = random.between(0, 3) == 0 ? random.between(0, 254)
                                                     : exponents.at(random.between(0, exponents.size() - 1));
  const std::array<int64_t, 5> fractions{0, 0x7fffff, 0x7fffff - random.between(0, 3),
                                         1 << random.between(0, 22), random.between(0, 0x7fffff)};
  const auto code = random.between(0, 1) << 31 | exponent << 23 | fractions.at(random.between(0, 4));
  return static_cast<float>(decode(float32, code));
}

std::pair<float, uint32_t> host_fmaf(float a, float b, float c, int mode) {
  // The call goes through a pointer, so that the compiler cannot move it past the change of mode.
  float (*const volatile function)(float, float, float) = fmaf;
  std::fesetround(mode);
  std::feclearexcept(FE_ALL_EXCEPT);
  const float result = function(a, b, c);
  const int raised = std::fetestexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_TONEAREST);
  uint32_t flags = 0;
  for (const auto& [theirs, ours] : {std::pair{FE_INEXACT, ExceptionFlags::inexact},
                                     {FE_UNDERFLOW, ExceptionFlags::underflow},
                                     {FE_OVERFLOW, ExceptionFlags::overflow},
                                     {FE_INVALID, ExceptionFlags::invalid}}) {
    flags |= (raised & theirs) != 0 ? ours : 0;
  }
  return {result, flags};
}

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

TEST(Mac, TheIeeeUnitIsFmafInEveryRoundingModeWithItsFlags) {
  Random random(1);
  MacRecord mac = mac_unit("ieee").records.front();
  for (const auto& [rounding, mode] : {std::pair{Rounding::nearest_even, FE_TONEAREST},
                                       {Rounding::toward_zero, FE_TOWARDZERO},
                                       {Rounding::up, FE_UPWARD},
                                       {Rounding::down, FE_DOWNWARD}}) {
    mac.rounding = rounding;
    for (int trial = 0; trial < 40'000; ++trial) {
      const float a = awkward_float(random);
      const float b = awkward_float(random);
      const float c = trial % 4 == 0 ? -a * b : awkward_float(random);
      const auto [want, wanted_flags] = host_fmaf(a, b, c, mode);
      ExceptionFlags flags{host_tininess};
      const float got = accumulate(mac, {&float32, &float32, &float32, 1}, c, {&a, 1}, {&b, 1}, 0, &flags);
      ASSERT_EQ(encode(float32, got), encode(float32, want)) << std::hexfloat << a << " " << b << " " << c;
      // Whether 0 x infinity + NaN is invalid is left to the implementation.
      if (!std::isnan(c)) {
        ASSERT_EQ(flags.raised, wanted_flags) << std::hexfloat << a << " " << b << " " << c;
      }
    }
  }
}

TEST(Mac, TininessIsJudgedBeforeOrAfterRounding) {
  const auto flags_of = [](double value, Tininess tininess) {
    ExceptionFlags flags{tininess};
    flags.note_rounding(float16, value, {});
    return flags.raised;
  };
  // Both round up to 2^-14, the smallest normal, but the second would stay below it with one more bit.
  constexpr uint32_t tiny = ExceptionFlags::underflow | ExceptionFlags::inexact;
  EXPECT_EQ(flags_of(0x1p-14 - 0x1p-26, Tininess::after_rounding), ExceptionFlags::inexact);
  EXPECT_EQ(flags_of(0x1p-14 - 0x1p-26, Tininess::before_rounding), tiny);
  EXPECT_EQ(flags_of(0x1p-14 - 0x1p-25, Tininess::after_rounding), tiny);
  EXPECT_EQ(flags_of(0x1p-24, Tininess::before_rounding), 0);
}

TEST(Mac, ScalesInTheProductsRoundOnceAndMayExceedFloat32) {
  const auto scaled = [&](const std::string& mac, float partial, BlockScales scales) {
    return accumulate_scaled(mac_unit(mac).records.front(), {&float8_e5m2, &float8_e5m2, &float32, 32},
                             partial, std::vector{0x1p-6F, 0x1p-16F}, std::vector{0x1p0F, 0x1p-16F}, scales);
  };
  const std::string exact = "{terms: all, alignment_bits: exact, fraction_bits: 23, rounding: nearest_even";
  // The products are 2^-6 and 2^-32. Rounding their sum alone leaves a tie with 2^18.
  EXPECT_EQ(scaled(exact + "}", 0x1p18F, {}), 0x1p18F);
  EXPECT_EQ(scaled(exact + ", block_scales: products}", 0x1p18F, {}), 0x1p18F + 0x1p-5F);
  EXPECT_EQ(scaled(exact + ", block_scales: products}", 0, {0x1p127F, 0x1p3F}), 0x1p124F);
}

}  // namespace
}  // namespace tilesim::test
