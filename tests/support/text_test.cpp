#include "support/text.hpp"

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

TEST(Text, WhatIsPrintedIsUtf8WithoutControlCharacters) {
  EXPECT_EQ(printable("caf\xc3\xa9\x1b\xff\xc2\x9b\xe2\x82"), "caf\xc3\xa9\\x1b\\xff\\xc2\\x9b\\xe2\\x82");
}

TEST(Text, IntegersMayBeSpelledAsPeopleDo) {
  for (const char* text : {"1472", "+1472", "1_472", "1.472e3", "1472.0", "0x5C0", "0X5c0", "0o2700"}) {
    EXPECT_EQ(parse_integer(text), 1472) << text;
  }
  EXPECT_EQ(parse_integer("-9223372036854775808"), INT64_MIN);
}

TEST(Text, WhatIsNoIntegerIsNotGuessed) {
  for (const char* text : {"", "1,472", "1.5", "_1", "1_", "0x", "0x-1", "0o8", "0x1p3", "+-1", "1 ", "nan",
                           "inf", "9223372036854775808"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Text, SeparatorsComeEveryThreeDigits) {
  EXPECT_EQ(with_separators(999), "999");
  EXPECT_EQ(with_separators(1000), "1,000");
  EXPECT_EQ(with_separators(-123456), "-123,456");
}

TEST(Text, TheNearestNameIsSuggested) {
  EXPECT_EQ(unknown_name_message("key", "Pading", {"stride", "padding"}),
            "unknown key 'Pading'; did you mean 'padding'? Valid: stride, padding");
}

TEST(Text, OnlyWhatIsNearIsSuggested) {
  const Names keys{"tiles.count", "tiles.sram_kib", "clock_mhz", "stride"};
  EXPECT_EQ(nearest_name("tiles.cuont", keys), "tiles.count");
  EXPECT_EQ(nearest_name("sram_kib", keys), "tiles.sram_kib");
  EXPECT_EQ(nearest_name("clock", keys), "clock_mhz");
  for (const char* name : {"tiles.banks", "frequency", "x", ""}) {
    EXPECT_EQ(nearest_name(name, keys), std::nullopt) << name;
  }
  EXPECT_EQ(unknown_name_message("key", "colour", {"stride"}), "unknown key 'colour'. Valid: stride");
}

TEST(Text, ColumnsLineUp) {
  EXPECT_EQ(aligned_columns({{"a", "1"}, {"bcd", "234"}, {"e"}}, 1), "a      1\nbcd  234\ne\n");
}

}  // namespace
}  // namespace tilesim::test
