// The casts and dot products of libtilesim, against hand arithmetic and the host's own.
#include <gmock/gmock.h>
#include <tilesim.h>

#include <array>
#include <bit>
#include <cfenv>
#include <cmath>
#include <memory>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

using Codes = std::vector<uint64_t>;

/// Returns the code and the flags as text, or else the error.
std::string outcome_text(int status, uint64_t code, uint32_t flags) {
  if (status != 0) return code == 77 && flags == 77 ? tilesim_error() : "a failed call wrote a result";
  std::ostringstream text;
  text << std::hex << code << " flags " << flags;
  return text.str();
}

std::string cast_of(const std::string& description, uint64_t code, int log2_scale = 0) {
  const std::unique_ptr<TilesimCast, void (*)(TilesimCast*)> unit(tilesim_cast_open(description.c_str()),
                                                                  tilesim_cast_close);
  if (!unit) return tilesim_error();
  uint64_t result = 77;
  uint32_t flags = 77;
  const int status = tilesim_cast(unit.get(), code, log2_scale, 0, &result, &flags);
  return outcome_text(status, result, flags);
}

std::string dot_of(const std::string& description, const Codes& a, const Codes& b, uint64_t c = 0,
                   int log2_scale = 0) {
  const std::unique_ptr<TilesimDot, void (*)(TilesimDot*)> unit(tilesim_dot_open(description.c_str()),
                                                                tilesim_dot_close);
  if (!unit) return tilesim_error();
  uint64_t result = 77;
  uint32_t flags = 77;
  const int status =
      tilesim_dot(unit.get(), a.data(), b.data(), std::ssize(a), c, log2_scale, &result, &flags);
  return outcome_text(status, result, flags);
}

uint64_t code_of(float value) { return std::bit_cast<uint32_t>(value); }

TEST(GoldenCast, RoundsScalesAndRaisesFlags) {
  const std::string e4m3 = "{from: float32, to: float8_e4m3fn";
  EXPECT_EQ(cast_of(e4m3 + "}", code_of(1.5F)), "3c flags 0");
  EXPECT_EQ(cast_of(e4m3 + "}", code_of(1.5F), -2), "2c flags 0");
  EXPECT_EQ(cast_of(e4m3 + "}", code_of(1.0625F)), "38 flags 1");
  EXPECT_EQ(cast_of(e4m3 + ", rounding: nearest_away}", code_of(1.0625F)), "39 flags 1");
  EXPECT_EQ(cast_of(e4m3 + "}", code_of(1000)), "7f flags 5");
  EXPECT_EQ(cast_of(e4m3 + ", overflow: saturate}", code_of(-1000)), "fe flags 5");
  EXPECT_EQ(cast_of(e4m3 + "}", 0x7F80'0001), "7f flags 10");
  // This is just below the smallest normal, and rounds to it.
  EXPECT_EQ(cast_of(e4m3 + "}", code_of(0x1.fcp-7F)), "8 flags 1");
  EXPECT_EQ(cast_of(e4m3 + ", tininess: before_rounding}", code_of(0x1.fcp-7F)), "8 flags 3");
  EXPECT_EQ(cast_of("{from: float64, to: int12}", std::bit_cast<uint64_t>(-2.5)), "ffe flags 1");
  EXPECT_EQ(cast_of("{from: int16, to: uint8}", 300), "ff flags 10");
  EXPECT_EQ(cast_of("{from: mxfp4_e2m1, to: float16}", 129 << 8 | 0x3), "4600 flags 0");
}

TEST(GoldenCast, TakesAFormatOfYourOwn) {
  const std::string own = "formats: {e3m2: {exponent_bits: 3, fraction_bits: 2, bias: 4, nonfinite: none}}\n";
  EXPECT_EQ(cast_of(own + "from: float32\nto: e3m2", code_of(-1.25F)), "31 flags 0");
  EXPECT_EQ(dot_of("{format: e3m2, mac: exact}", {0x31}, {0x14}), "c0200000 flags 0");
}

TEST(GoldenDot, IeeeIsTheHostsFusedMultiplyAdd) {
  TilesimDot* unit = tilesim_dot_open("{format: float32, mac: ieee}");
  std::mt19937 random(1);
  const auto next = [&] {
    return std::ldexp(static_cast<float>(static_cast<int32_t>(random())),
                      static_cast<int>(random() % 110) - 100);
  };
  for (int count = 0; count < 2000; ++count) {
    const float c = next();
    float sum = c;
    Codes a;
    Codes b;
    for (int term = 0; term < count % 5; ++term) {
      const std::array pair{next(), next()};
      sum = std::fma(pair[0], pair[1], sum);
      a.push_back(code_of(pair[0]));
      b.push_back(code_of(pair[1]));
    }
    uint64_t result = 0;
    ASSERT_EQ(tilesim_dot(unit, a.data(), b.data(), std::ssize(a), code_of(c), 0, &result, nullptr), 0);
    ASSERT_EQ(result, code_of(sum));
  }
  tilesim_dot_close(unit);
}

TEST(GoldenDot, FollowsItsDescription) {
  // 256 + 1 + 1 needs bfloat16's last place, which is 2. Added one at a time, each 1 is a tie.
  const std::string narrow = "{format: float8_e4m3fn, partials: bfloat16, ";
  EXPECT_EQ(dot_of(narrow + "mac: ieee}", {0x38, 0x38}, {0x38, 0x38}, 0x4380), "4380 flags 1");
  EXPECT_EQ(dot_of(narrow + "mac: ieee, rounding: up}", {0x38, 0x38}, {0x38, 0x38}, 0x4380), "4382 flags 1");
  EXPECT_EQ(dot_of(narrow + "mac: exact}", {0x38, 0x38}, {0x38, 0x38}, 0x4380), "4381 flags 0");
  EXPECT_EQ(dot_of(narrow + "mac: exact, addend: float16}", {0x38}, {0x38}, 0x3C00, 1), "4040 flags 0");
  EXPECT_EQ(dot_of("{format: float16, mac: ieee}", {0x7C00}, {0}), "7fc00000 flags 10");
  EXPECT_EQ(dot_of("{format: float16, weight_format: int4, mac: exact}", {0x3E00}, {0xE}),
            "c0400000 flags 0");
}

TEST(GoldenDot, SumsIntegersExactly) {
  EXPECT_EQ(dot_of("{format: int8}", {0x80, 3}, {0x7F, 0xFF}, 10), "ffffc087 flags 0");
  EXPECT_EQ(dot_of("{format: uint8, weight_format: int8}", {0xFF}, {0xFF}), "ffffff01 flags 0");
  // 65,535 squared is 2^32 - 2^17 + 1, which rounds to 2^32 - 2^17.
  EXPECT_EQ(dot_of("{format: uint16, partials: float32, mac: ieee}", {0xFFFF}, {0xFFFF}), "4f7ffe00 flags 1");
  EXPECT_EQ(dot_of("{format: int8, partials: int16}", {0x80, 0x80}, {0x80, 0x80}), "8000 flags 4");
  EXPECT_EQ(dot_of("{format: int8, partials: int16, overflow: saturate}", {0x80, 0x80}, {0x80, 0x80}),
            "7fff flags 4");
}

TEST(GoldenDot, AppliesEachBlocksScales) {
  // The first block gives 32 x (1.5 x 2) x (1 x 1), and the second (1.5 / 4) x (1 x 1).
  Codes a(33, 128 << 8 | 0x3);
  const Codes b(33, 127 << 8 | 0x2);
  a[32] = 125 << 8 | 0x3;
  EXPECT_EQ(dot_of("{format: mxfp4_e2m1, mac: exact}", a, b), "42c0c000 flags 0");
  a[31] = a[32];
  EXPECT_EQ(dot_of("{format: mxfp4_e2m1, mac: exact}", a, b),
            "tilesim_dot: a[31] has another scale than a[0], which is in the same block");
  const uint64_t six = code_of(2) << 32 | 0x40 << 8 | 0x3;
  EXPECT_EQ(dot_of("{format: nvfp4, mac: exact}", {six}, {six}), "42100000 flags 0");
}

TEST(GoldenUnits, SayWhatIsWrongAndWriteNothing) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {cast_of("{from: float32, to: fp8}", 0), "tilesim_cast_open: description:1: unknown format 'fp8'"},
      {cast_of("{from: float32, to: int8, runding: up}", 0), "did you mean 'rounding'"},
      {cast_of("{from: float32", 0), "tilesim_cast_open: description"},
      {cast_of("", 0), "tilesim_cast_open: description"},
      {cast_of("{from: int8, to: float32}", -1), "int8 has only the bits 0xff"},
      {cast_of("{from: int8, to: float32}", 0, 32), "log2_scale is 32"},
      {cast_of("{from: float32, to: mxint8}", 0), "cast a whole row"},
      {cast_of("{from: float32, to: mxint8, overflow: nonfinite}", 0), "always saturate"},
      {dot_of("{format: float16}", {}, {}), "'mac'"},
      {dot_of("{format: float16, mac: no-such-file}", {}, {}), "neither a file nor"},
      {dot_of("{format: float16, mac: ada}", {}, {}), "no record for operands of 16 bits"},
      {dot_of("{format: float64, mac: ieee}", {}, {}), "and not float64"},
      {dot_of("{format: mxint8, partials: int32}", {}, {}), "and not int32"},
      {dot_of("{format: int8, addend: float32}", {}, {}), "and not float32"},
      {dot_of("{format: int8}", {1}, {1}, 0, 1), "take no log2_scale"},
      {dot_of("{format: int4}", {1}, {16}), "b has the code 0x10"},
      {dot_of("{format: int8}", {1}, {1}, -1), "c has the code"},
      {dot_of("{format: int8}", {1}, {}), "b is null"}};
  for (const auto& [message, part] : cases) EXPECT_THAT(message, testing::HasSubstr(part));
  EXPECT_EQ(tilesim_dot_open(nullptr), nullptr);
  EXPECT_EQ(tilesim_cast(nullptr, 0, 0, 0, nullptr, nullptr), -1);
  EXPECT_STREQ(tilesim_error(), "tilesim_cast: cast is null");
}

TEST(GoldenUnits, IgnoreAndKeepTheCallersRoundingMode) {
  TilesimDot* unit = tilesim_dot_open("{format: float32, mac: ipu}");
  const Codes a{code_of(1), code_of(0x1p-30F)};
  uint64_t result = 0;
  std::fesetround(FE_UPWARD);
  EXPECT_EQ(tilesim_dot(unit, a.data(), a.data(), 2, 0, 0, &result, nullptr), 0);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(result, code_of(1));
  tilesim_dot_close(unit);
}

TEST(GoldenUnits, ThreadsDefineFormatsAtOnceAndKeepTheirOwnErrors) {
  std::vector<std::jthread> threads;
  for (const std::string name : {"one", "two", "three"}) {
    threads.emplace_back([name] {
      for (int count = 0; count < 50; ++count) {
        const std::string own = name + std::to_string(count);
        const std::string description =
            std::string("{formats: {")
                .append(own)
                .append(": {exponent_bits: 5, fraction_bits: 2, nonfinite: ieee}}, mac: ieee, format: ")
                .append(own)
                .append("}");
        EXPECT_EQ(dot_of(description, {0x40}, {0x42}), "40c00000 flags 0");
        EXPECT_THAT(dot_of(description, {0x100}, {0}), testing::HasSubstr(own));
      }
    });
  }
}

}  // namespace
