#include "support/yaml.hpp"

#include "tests/helpers.hpp"

namespace tilesim::test {
namespace {

using testing::HasSubstr;

std::string refusal(const std::string& text) {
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

TEST(Yaml, AmbiguousFilesAreRefused) {
  EXPECT_EQ(refusal("a: 1\nb: 2\na: 3\n"), "f.yaml:3: duplicate key 'a', first on line 1");
  EXPECT_THAT(refusal("a: 1\n---\na: 2\n"), HasSubstr("f.yaml:3: a second YAML document"));
}

TEST(Yaml, InvisibleCausesAreNamed) {
  EXPECT_THAT(refusal("a:\n\tb: 1\n\tc: 2\n"), HasSubstr("line 2 is indented with a tab"));
  EXPECT_THAT(refusal("a:\u00a01\nb: 2\n"), HasSubstr("line 1 has a non-breaking space"));
}

TEST(Yaml, NestingHasALimit) {
  EXPECT_THAT(refusal(std::string(100, '[') + std::string(100, ']')), HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(refusal("a: &loop [*loop]"), HasSubstr("nested more than 64 deep"));
}

}  // namespace
}  // namespace tilesim::test
