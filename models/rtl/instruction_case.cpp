#include "models/rtl/instruction_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "isa/accesses.hpp"
#include "isa/loops.hpp"
#include "isa/text/text.hpp"
#include "isa/verify/verifier.hpp"

namespace tilesim {
namespace {

Section case_section(Section::Kind kind, const Operation& operation) {
  return {kind, "case", {{operation, kind == Section::Kind::host ? TileSet() : all_tiles(1)}}};
}

}  // namespace

std::string instruction_text(Section::Kind kind, const Operation& operation) {
  const std::string section = to_text(case_section(kind, operation));
  return in_quotes(split(section, '\n').at(2));
}

Operation read_instruction(Section::Kind kind, const Yaml& line, std::string_view expected) {
  constexpr int64_t most_bytes = 1 << 30;
  const Section section = parse_program(header_text({}) + to_text(Section{kind, "case"}) + line.as_text(),
                                        to_string(line.location) + ", " + line.key)
                              .sections.front();
  if (section.instructions.size() != 1 || has_loops(section.instructions)) line.fail_expecting(expected);
  verify(section, {1, most_bytes, most_bytes});
  return section.instructions.front().operation;
}

std::string bytes_text(const ByteRange& range, const std::byte* memory) {
  std::string text = "\"";
  for (const std::byte* byte = memory + range.begin; byte < memory + range.end; ++byte) {
    fmt::format_to(std::back_inserter(text), "{:02x}", static_cast<int>(*byte));
  }
  return text + "\"";
}

void read_bytes(const Yaml& hex, const ByteRange& range, std::byte* memory) {
  const std::string& digits = hex.as_text();
  bool is_valid = std::ssize(digits) == 2 * (range.end - range.begin);
  for (size_t at = 0; is_valid && at < digits.size(); at += 2) {
    uint8_t byte = 0;
    is_valid = std::from_chars(&digits[at], &digits[at + 2], byte, 16).ptr == &digits[at + 2];
    memory[range.begin + at / 2] = std::byte{byte};
  }
  if (!is_valid) hex.fail_expecting(fmt::format("{} bytes in hexadecimal", range.end - range.begin));
}

int64_t bytes_touched(const Operation& operation) {
  const Accesses accesses = accesses_of(operation);
  int64_t end = accesses.written.bytes().end;
  for (const Access& access : accesses.read) end = std::max(end, access.bytes().end);
  return end;
}

}  // namespace tilesim
