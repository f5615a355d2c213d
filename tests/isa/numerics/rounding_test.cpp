#include "isa/numerics/rounding.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

using namespace formats;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr CastMode saturating{.overflow = Overflow::saturate};

TEST(Formats, HaveTheirPublishedRanges) {
  EXPECT_EQ(largest_value(float8_143), 240);
  EXPECT_EQ(smallest_positive_value(float8_143), 0x1p-10);
  EXPECT_EQ(largest_value(float8_152), 57344);
  EXPECT_EQ(smallest_positive_value(float8_152), 0x1p-17);
  EXPECT_EQ(largest_value(float8_e4m3fn), 448);
  EXPECT_EQ(largest_value(binary8p4), 224);
  EXPECT_EQ(largest_value(float16), 65504);
  EXPECT_EQ(largest_value(bfloat16), 0x1.fep127);
  EXPECT_EQ(largest_value(float64), std::numeric_limits<double>::max());
}

TEST(Formats, KnowWhichHoldsWhich) {
  EXPECT_TRUE(holds_exactly(float16, float8_152));
  EXPECT_FALSE(holds_exactly(float16, bfloat16));
  EXPECT_FALSE(holds_exactly(bfloat16, float16));
  EXPECT_FALSE(holds_exactly(float32, int8));
  EXPECT_TRUE(holds_exactly(float32, *find_format("mxfp8_e5m2")));
  EXPECT_FALSE(holds_exactly(*find_format("mxfp8_e4m3"), float4_e2m1fn));
  // It lacks the subnormals, but the last place of its smallest values is finer than any of float16.
  EXPECT_FALSE(holds_exactly(float16, {"flushing", 11, 5, 22, Specials::ieee, {}, false}));
  const Format with_infinity{"e2m1", 4, 1, 1, Specials::ieee};
  EXPECT_TRUE(holds_exactly(float8_143, with_infinity));
  EXPECT_FALSE(can_stand_for(float8_143, with_infinity));
  EXPECT_TRUE(can_stand_for(float8_e5m2, with_infinity));
}

TEST(Encode, FollowsGraphcoresRules) {
  EXPECT_EQ(encode(float8_143, 1), 0x40);
  EXPECT_EQ(encode(float8_152, 1), 0x40);
  EXPECT_EQ(encode(float8_143, 8.50390625), 0x59) << "through float16 it would be 0x58";
  EXPECT_EQ(encode(float8_143, -1e-9), 0x00);
  EXPECT_EQ(encode(float8_143, 247.9), 0x7f);
  EXPECT_EQ(encode(float8_143, 248), 0x80);
  EXPECT_EQ(encode(float8_143, -248, saturating), 0xff);
  EXPECT_EQ(encode(float8_143, infinity, saturating), 0x80);
  EXPECT_EQ(encode(float8_143, 0.75, {-2}), 0x2c);
}

TEST(Encode, OverflowsAsEachFormatCan) {
  EXPECT_EQ(encode(float16, -65520), 0xfc00);
  EXPECT_EQ(encode(float16, -infinity, saturating), 0xfbff);
  EXPECT_EQ(encode(float8_e4m3fn, 1000), 0x7f);
  EXPECT_EQ(encode(float16, 1e9, {.rounding = Rounding::toward_zero}), 0x7bff);
  EXPECT_EQ(encode(float16, 5e-324, {-32, Rounding::up}), 1);
  EXPECT_EQ(encode(float16, 1e308, {31}), 0x7c00);
}

TEST(Encode, IntegersRoundAndSaturate) {
  EXPECT_EQ(decode(int8, encode(int8, -2.5)), -2);
  EXPECT_EQ(decode(int8, encode(int8, -2.5, {.rounding = Rounding::down})), -3);
  EXPECT_EQ(decode(int8, encode(int8, 300)), 127);
  EXPECT_EQ(decode(int64, encode(int64, -infinity)), -0x1p63);
}

/// Between two neighbouring values, each mode must pick the one that its name says.
void expect_rounds_between(const Format& format, uint64_t below) {
  const uint64_t above = below + 1;
  const double middle = (decode(format, below) + decode(format, above)) / 2;
  const auto rounded = [&](double value, Rounding rounding) {
    return encode(format, std::ldexp(value, -7), {7, rounding});
  };
  const std::array got{rounded(middle, Rounding::nearest_even),
                       rounded(std::nextafter(middle, 0), Rounding::nearest_away),
                       rounded(std::nextafter(middle, infinity), Rounding::nearest_even),
                       rounded(middle, Rounding::nearest_away),
                       rounded(middle, Rounding::toward_zero),
                       rounded(middle, Rounding::up),
                       rounded(-middle, Rounding::down),
                       rounded(decode(format, above), Rounding::up)};
  const std::array want{below + below % 2,         below, above, above, below, above,
                        format.sign_bit() | above, above};
  EXPECT_EQ(got, want) << format.name;
}

TEST(Encode, PicksTheRightNeighbourInEveryGap) {
  for (const Format* format : all_formats()) {
    if (!format->is_float() || format->bits > 16 || format->is_scaled()) continue;
    for (uint64_t code = 0; code < format->largest_code() && !HasFailure(); ++code) {
      expect_rounds_between(*format, code);
    }
  }
}

TEST(Encode, AgreesWithTheHostsOwnFloats) {
  Random random(1);
  for (int i = 0; i < 20000; ++i) {
    const double value = std::ldexp(static_cast<double>(random.between(-(1LL << 52), 1LL << 52)),
                                    static_cast<int>(random.between(-220, 70)));
    const auto narrow = static_cast<float>(value);
    ASSERT_EQ(encode(float32, value), std::bit_cast<uint32_t>(narrow)) << value;
    ASSERT_EQ(decode(float32, std::bit_cast<uint32_t>(narrow)), narrow);
    ASSERT_EQ(encode(float64, value), std::bit_cast<uint64_t>(value));
  }
}

}  // namespace
}  // namespace tilesim::test
