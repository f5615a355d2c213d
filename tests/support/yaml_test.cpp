#include "support/yaml.hpp"

#include <cmath>

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

using testing::HasSubstr;

std::string yaml_refusal(const std::string& text) {
  return message_of<InputError>([&] { parse_yaml(text, "f.yaml"); });
}

TEST(Yaml, ErrorsNameFileLineAndKey) {
  const Yaml root = parse_yaml("a: 1\nb:\n  c: many\n", "f.yaml");
  EXPECT_EQ(message_of<InputError>([&] { root.at("b").at("c").as_integer(1, 9); }),
            "f.yaml:3: c is 'many'; expected a whole number from 1 to 9");
}

TEST(Yaml, AMapsOwnKeysWinOverMergedOnes) {
  const Yaml root = parse_yaml("a: &base {x: 1, y: 2}\nb: {y: 3, <<: *base}\n", "f.yaml");
  EXPECT_EQ(root.at("b").at("x").scalar, "1");
  EXPECT_EQ(root.at("b").at("y").scalar, "3");
}

TEST(Yaml, JsonMayEscapeACharacterAsTwoSurrogates) {
  const Yaml root = parse_yaml(R"({"a": "\ud83d\uDE00\u00e9", "b": "\\ud83d\\ude00"})", "f.json");
  EXPECT_EQ(root.at("a").scalar, "😀é");
  EXPECT_EQ(root.at("b").scalar, R"(\ud83d\ude00)");
}

TEST(Yaml, AmbiguousFilesAreRefused) {
  EXPECT_EQ(yaml_refusal("a: 1\nb: 2\na: 3\n"), "f.yaml:3: duplicate key 'a', first on line 1");
  EXPECT_THAT(yaml_refusal("a: 1\n---\na: 2\n"), HasSubstr("f.yaml:3: a second YAML document"));
}

TEST(Yaml, AQuoteThatIsNeverClosedIsRefusedHoweverTheFileEnds) {
  for (const std::string quote : {"\"", "'"}) {
    const std::string text = "a: 'one'\nb: " + quote + "two\nc: 3";
    for (const char* end : {"", "\n", "\n\n", "\n  \n"}) {
      EXPECT_THAT(yaml_refusal(text + end), testing::StartsWith("f.yaml:2: ")) << quote << end;
      EXPECT_THAT(yaml_refusal(text + end), HasSubstr("a quote is never closed")) << quote << end;
    }
  }
  EXPECT_EQ(parse_yaml("a: \"one\n  two\"\nb: it's\n", "f.yaml").at("a").scalar, "one two");
}

TEST(Yaml, InfinityAndNanAreNumbersWhereTheyMeanSomething) {
  const Yaml root = parse_yaml("low: -.inf\nhigh: .Inf\nnone: .NaN\nmask: 0x10\n", "f.yaml");
  EXPECT_EQ(root.at("low").as_bound(), -INFINITY);
  EXPECT_EQ(root.at("high").as_bound(), INFINITY);
  EXPECT_TRUE(std::isnan(root.at("none").as_any_number()));
  EXPECT_EQ(root.at("mask").as_real(), 16);
  EXPECT_THAT(message_of<InputError>([&] { root.at("none").as_bound(); }), HasSubstr("f.yaml:3: none is"));
  EXPECT_THAT(message_of<InputError>([&] { root.at("high").as_real(); }), HasSubstr("a finite number"));
}

TEST(Yaml, InvisibleCausesAreNamed) {
  EXPECT_THAT(yaml_refusal("a:\n\tb: 1\n\tc: 2\n"), HasSubstr("line 2 is indented with a tab"));
  EXPECT_THAT(yaml_refusal("a:\u00a01\nb: 2\n"), HasSubstr("line 1 has a non-breaking space"));
}

TEST(Yaml, NestingHasALimit) {
  EXPECT_THAT(yaml_refusal(std::string(100, '[') + std::string(100, ']')),
              HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(yaml_refusal("a: &loop [*loop]"), HasSubstr("nested more than 64 deep"));
}

}  // namespace
}  // namespace tilesim::test
