#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "isa/text.hpp"
#include "isa/text_fields.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

// Far above any real program, and low enough that sums of them cannot overflow.
constexpr int64_t largest_offset = int64_t{1} << 48;
constexpr int64_t largest_count = (int64_t{1} << 31) - 1;
constexpr int64_t last_tile = (int64_t{1} << 22) - 1;

/// Reads the parts of one value, or of one line, from left to right.
class Scanner {
 public:
  Scanner(std::string_view text, std::string_view what, const Location& where)
      : rest_(text), what_(what), where_(where) {}

  [[noreturn]] void fail(const std::string& expected) const {
    constexpr size_t longest_shown = 40;
    const std::string found = rest_.empty() ? "the end" : fmt::format("'{}'", rest_.substr(0, longest_shown));
    throw InputError(where_, fmt::format("in {}: expected {}, found {}", what_, expected, found));
  }

  bool accept(char c) {
    const bool found = rest_.starts_with(c);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  void expect(char c) {
    if (!accept(c)) fail(fmt::format("'{}'", c));
  }

  void expect_end() const {
    if (!rest_.empty()) fail("nothing more");
  }

  int64_t integer(int64_t lowest, int64_t highest) {
    int64_t value = 0;
    const auto result = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (result.ec != std::errc() || value < lowest || value > highest) {
      fail(fmt::format("a number from {} to {}", lowest, highest));
    }
    rest_.remove_prefix(result.ptr - rest_.data());
    return value;
  }

  int64_t offset() { return integer(-largest_offset, largest_offset); }

  Shape list(int64_t lowest, int64_t highest) {
    Shape values;
    expect('[');
    while (!accept(']')) {
      if (!values.empty()) expect(',');
      if (values.size() == highest_operand_rank) fail(fmt::format("at most {} axes", highest_operand_rank));
      values.push_back(integer(lowest, highest));
    }
    return values;
  }

  /// Up to the next blank; empty at the end of the line or at a comment.
  std::string_view word() {
    skip_blanks();
    if (rest_.starts_with('#')) rest_ = {};
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(blanks));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string quoted_name() {
    skip_blanks();
    expect('"');
    std::string name;
    while (!accept('"')) {
      const bool escaped = accept('\\');
      if (rest_.empty()) fail("a closing quote");
      name += escaped && accept('x') ? hexadecimal_byte() : take_character();
    }
    return name;
  }

 private:
  static constexpr std::string_view blanks = " \t";

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size())); }

  char take_character() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  char hexadecimal_byte() {
    uint8_t code = 0;
    if (rest_.size() < 2 ||
        std::from_chars(rest_.data(), rest_.data() + 2, code, 16).ptr != rest_.data() + 2) {
      fail("two hexadecimal digits");
    }
    rest_.remove_prefix(2);
    return static_cast<char>(code);
  }

  std::string_view rest_;
  std::string_view what_;
  const Location& where_;
};

Place read_place(Scanner& in) {
  const int64_t tile = in.integer(0, last_tile);
  in.expect('@');
  return {tile, in.offset()};
}

MovementAxis read_axis(Scanner& in) {
  MovementAxis axis{.source_stride = in.offset()};
  in.expect('>');
  axis.destination_stride = in.offset();
  in.expect(',');
  do {
    Piece& piece = axis.pieces.emplace_back(Piece{read_place(in)});
    in.expect('>');
    piece.destination = read_place(in);
    in.expect('*');
    piece.count = in.integer(1, largest_offset);
  } while (in.accept(','));
  return axis;
}

TileSet read_tiles(Scanner& in) {
  TileSet tiles;
  do {
    const int64_t first = in.integer(tiles.empty() ? 0 : tiles.back() + 1, last_tile);
    const int64_t last = in.accept('-') ? in.integer(first, last_tile) : first;
    const int64_t step = in.accept('/') ? in.integer(1, last_tile) : 1;
    for (int64_t tile = first; tile <= last; tile += step) tiles.push_back(static_cast<TileId>(tile));
  } while (in.accept(','));
  return tiles;
}

Strided read_operand(Scanner& in, size_t rank) {
  Strided operand{in.offset(), in.list(-largest_offset, largest_offset)};
  if (operand.strides.size() != rank) in.fail(fmt::format("{} strides", rank));
  return operand;
}

/// The key=value words of a line.
class FieldReader {
 public:
  FieldReader(Scanner& line, const Location& where) : where_(where) {
    for (std::string_view word = line.word(); !word.empty(); word = line.word()) {
      const size_t equals = word.find('=');
      if (equals == std::string_view::npos) Scanner(word, "a field", where).fail("key=value");
      unread_.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    }
  }

  template <class Read>
  auto read(std::string_view key, const Read& read_value) {
    Scanner in(take(key), key, where_);
    auto value = read_value(in);
    in.expect_end();
    return value;
  }

  void count(std::string_view key, int64_t& value) { value = integer(key, 1, largest_count); }
  void address(std::string_view key, int64_t& value) {
    value = integer(key, -largest_offset, largest_offset);
  }
  void flag(std::string_view key, bool& value) { value = integer(key, 0, 1) == 1; }
  void format(std::string_view key, const Format*& value) { value = &format_named(take(key), where_); }
  void choice(std::string_view key, auto& value, auto parse) { value = parse(take(key), where_); }
  bool has(std::string_view key, bool /*present*/) { return find(key) != unread_.end(); }

  void element_bytes(std::string_view key, int64_t& value) {
    value = integer(key, 1, 8);
    if (8 % value != 0) throw InputError(where_, fmt::format("{} is {}; expected 1, 2, 4 or 8", key, value));
  }

  void arithmetic_format(std::string_view key, const Format*& value) {
    format(key, value);
    if (!holds_exactly(formats::float32, *value)) {
      throw InputError(where_,
                       fmt::format("{} is {}; expected a float format of at most 32 bits", key, value->name));
    }
  }

  void shape(std::string_view key, Shape& value) {
    value = read(key, [](Scanner& in) { return in.list(1, largest_offset); });
  }

  void operand(std::string_view key, Strided& value, size_t rank) {
    value = read(key, [&](Scanner& in) { return read_operand(in, rank); });
  }

  void scale(std::string_view key, Log2Scale& value, size_t rank) {
    value = read(key, [&](Scanner& in) {
      return in.accept('@') ? Log2Scale{.in_memory = read_operand(in, rank)}
                            : Log2Scale{.immediate = in.offset()};
    });
  }

  void axes(std::string_view key, std::vector<MovementAxis>& value) {
    while (has(key, true)) {
      if (value.size() == highest_operand_rank) {
        throw InputError(where_, fmt::format("more than {} axes", highest_operand_rank));
      }
      value.push_back(read(key, read_axis));
    }
  }

  void expect_all_read() const {
    if (unread_.empty()) return;
    const std::string_view key = unread_.front().first;
    const bool repeated = std::find(known_.begin(), known_.end(), key) != known_.end();
    throw InputError(where_, repeated ? fmt::format("the field '{}' is given twice", key)
                                      : unknown_name_message("field", key, known_));
  }

 private:
  using Fields = std::vector<std::pair<std::string_view, std::string_view>>;

  Fields::iterator find(std::string_view key) {
    return std::find_if(unread_.begin(), unread_.end(),
                        [&](const auto& field) { return field.first == key; });
  }

  std::string_view take(std::string_view key) {
    const auto field = find(key);
    if (field == unread_.end()) throw InputError(where_, fmt::format("the field '{}' is missing", key));
    const std::string_view value = field->second;
    unread_.erase(field);
    known_.emplace_back(key);
    return value;
  }

  int64_t integer(std::string_view key, int64_t lowest, int64_t highest) {
    return read(key, [&](Scanner& in) { return in.integer(lowest, highest); });
  }

  const Location& where_;
  Fields unread_;
  Names known_;
};

Operation blank_operation(std::string_view name, const Location& where) {
  using Route = Transfer::Route;
  static const std::vector<Operation> blanks{Sync(),
                                             Transfer{Route::between_tiles},
                                             Transfer{Route::from_dram},
                                             Transfer{Route::to_dram},
                                             Fill(),
                                             Copy(),
                                             Cast(),
                                             Reduce(),
                                             Matrix()};
  Names names;
  for (const Operation& blank : blanks) {
    if (mnemonic(blank) == name) return blank;
    names.emplace_back(mnemonic(blank));
  }
  throw InputError(where, unknown_name_message("instruction", name, names));
}

Section read_section(Scanner& line, const Location& where) {
  const std::string_view kind = line.word();
  const auto* const found = std::find(section_names.begin(), section_names.end(), kind);
  if (found == section_names.end()) {
    throw InputError(where,
                     unknown_name_message("section", kind, {section_names.begin(), section_names.end()}));
  }
  Section section{.kind = static_cast<Section::Kind>(found - section_names.begin()), .file = where.file};
  if (section.kind == Section::Kind::op) section.name = line.quoted_name();
  return section;
}

void read_into_section(std::string_view name, FieldReader& fields, const Location& where, Section& section) {
  if (name == "result") {
    if (section.result || section.kind != Section::Kind::op) {
      throw InputError(where, "only an operator's section has a result, and only one");
    }
    visit_fields(fields, section.result.emplace());
    return;
  }
  Instruction instruction{.operation = blank_operation(name, where), .line = where.line};
  if (!std::holds_alternative<Transfer>(instruction.operation)) {
    instruction.tiles = fields.read("tiles", read_tiles);
  }
  std::visit([&](auto& operation) { visit_fields(fields, operation); }, instruction.operation);
  section.instructions.push_back(std::move(instruction));
}

void read_line(std::string_view text, const Location& where, Program& program) {
  Scanner line(text, "this line", where);
  const std::string_view name = line.word();
  if (name.empty()) return;
  if (name == "section") program.sections.push_back(read_section(line, where));
  if (name == "tensor") program.tensors.push_back({line.quoted_name()});
  FieldReader fields(line, where);
  if (name == "tensor") {
    visit_fields(fields, program.tensors.back());
    check_shape_limits(program.tensors.back().type.shape, "the tensor", where);
    if (program.tensors.back().address < 0) throw InputError(where, "the tensor's address is negative");
  } else if (name != "section") {
    if (program.sections.empty()) throw InputError(where, "an instruction before the first section");
    read_into_section(name, fields, where, program.sections.back());
  }
  fields.expect_all_read();
}

}  // namespace

Program parse_program(std::string_view text, const std::string& file) {
  Program program;
  Location where{file};
  bool header_seen = false;
  for (const std::string_view line : split(text, '\n')) {
    ++where.line;
    if (header_seen) {
      read_line(line, where, program);
      continue;
    }
    Scanner words(line, "the header", where);
    const std::string_view first = words.word();
    header_seen = !first.empty();
    if (header_seen &&
        (fmt::format("{} {}", first, words.word()) != program_header || !words.word().empty())) {
      throw InputError(where,
                       fmt::format("not a program that this tilesim reads: expected '{}'", program_header));
    }
  }
  if (!header_seen) throw InputError({file}, "the program is empty");
  return program;
}

}  // namespace tilesim
