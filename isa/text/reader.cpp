#include <fmt/format.h>

#include <algorithm>

#include "isa/loops.hpp"
#include "isa/text/fields.hpp"
#include "isa/text/scanner.hpp"
#include "isa/text/text.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

Place read_place(Scanner& in) {
  const int64_t tile = in.integer(0, last_tile);
  in.expect('@');
  return {tile, in.offset()};
}

TransferAxis read_axis(Scanner& in) {
  TransferAxis axis{.source_stride = in.offset()};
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

LoopRange read_loop(Scanner& in, size_t addresses) {
  LoopRange range{in.integer(0, largest_count)};
  const int64_t last = in.accept('-') ? in.integer(range.first, largest_count) : range.first;
  range.step = in.accept('/') ? in.integer(1, largest_count) : 1;
  range.count = (last - range.first) / range.step + 1;
  if (in.is_at_end()) return range;
  range.advances = in.list(-largest_offset / range.count, largest_offset / range.count, addresses);
  if (range.advances.size() != addresses) {
    in.fail(fmt::format("{} advances, one for each address", addresses));
  }
  return range;
}

Strided read_operand(Scanner& in, size_t rank) {
  Strided operand{in.offset(), in.list(-largest_offset, largest_offset)};
  if (operand.strides.size() != rank) in.fail(fmt::format("{} strides", rank));
  return operand;
}

Typed read_typed(Scanner& in, size_t rank) {
  return {&format_named(in.until(':'), in.where()), read_operand(in, rank)};
}

ScalarOperand read_scalar_operand(Scanner& in, int64_t sources, int64_t earlier_ops) {
  if (in.accept('$')) return {ScalarOperand::Kind::source, static_cast<size_t>(in.integer(0, sources - 1))};
  if (in.accept('%')) return {ScalarOperand::Kind::op, static_cast<size_t>(in.integer(0, earlier_ops - 1))};
  return in.real();
}

ScalarOp read_scalar_op(Scanner& in, int64_t sources, int64_t earlier_ops) {
  ScalarOp op{.format = &format_named(in.until(':'), in.where())};
  op.function = function_named(in.until('('), in.where());
  while (op.arguments.size() < record_of(op.function).arity) {
    if (!op.arguments.empty()) in.expect(',');
    op.arguments.push_back(read_scalar_operand(in, sources, earlier_ops));
  }
  in.expect(')');
  return op;
}

std::vector<double> read_numbers(Scanner& in, int64_t count) {
  std::vector<double> numbers;
  while (std::ssize(numbers) < count) {
    in.expect(numbers.empty() ? '[' : ',');
    numbers.push_back(in.real());
  }
  in.expect(']');
  return numbers;
}

/// Reads the key=value words of a line.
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
  void address(std::string_view key, Address& value) { address(key, value.offset); }
  void tag(std::string_view key, std::optional<Address>& value) { address(key, value.emplace()); }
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

  void multiplied_format(std::string_view key, const Format*& value) {
    format(key, value);
    if (can_be_multiplied(*value)) return;
    throw InputError(
        where_,
        fmt::format("{} is {}; expected a float format of at most 32 bits, or an integer of at most 8", key,
                    value->name));
  }

  void index(std::string_view key, size_t& value, size_t count) {
    value = integer(key, 0, static_cast<int64_t>(count) - 1);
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

  void integer(std::string_view key, int64_t& value, int64_t lowest, int64_t highest) {
    value = integer(key, lowest, highest);
  }

  void scales(std::string_view key, Shape& value, int64_t count) {
    value = read(key, [&](Scanner& in) {
      Shape scales = in.list(-largest_offset, largest_offset, count);
      if (!scales.empty() && std::ssize(scales) != count) in.fail(fmt::format("{} scales, or none", count));
      return scales;
    });
  }

  /// A tensor's shape may have axes of size zero, unlike an instruction's.
  void tensor_shape(std::string_view key, Shape& value) {
    value = read(key, [](Scanner& in) { return in.list(0, most_tensor_elements); });
  }

  void number(std::string_view key, double& value) {
    value = read(key, [](Scanner& in) { return in.real(); });
  }

  void numbers(std::string_view key, std::vector<double>& value, int64_t count) {
    value = read(key, [&](Scanner& in) { return read_numbers(in, count); });
  }

  void typed(std::string_view key, Typed& value, size_t rank) {
    value = read(key, [&](Scanner& in) { return read_typed(in, rank); });
  }

  void sources(std::string_view key, std::vector<Typed>& value, size_t rank) {
    while (has(key, true)) typed(key, value.emplace_back(), rank);
  }

  void scalar_ops(std::string_view key, std::vector<ScalarOp>& value, size_t sources) {
    do {
      value.push_back(read(key, [&](Scanner& in) {
        return read_scalar_op(in, static_cast<int64_t>(sources), std::ssize(value));
      }));
    } while (has(key, true));
  }

  void require(bool holds, const char* rule) const {
    if (!holds) throw InputError(where_, rule);
  }

  void axes(std::string_view key, std::vector<TransferAxis>& value) {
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

/// Returns one default instruction of each kind, and a transfer for each route.
template <class... Alternatives>
std::vector<Operation> blanks_of(const std::variant<Alternatives...>& /*any*/) {
  return {Alternatives()..., Transfer{Transfer::Route::from_dram}, Transfer{Transfer::Route::to_dram}};
}

Operation blank_operation(std::string_view name, const Location& where) {
  static const std::vector<Operation> blanks = blanks_of(Operation());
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
  if (section.is_operator()) section.name = line.quoted_name();
  return section;
}

void read_loops(FieldReader& fields, Instruction& instruction) {
  const size_t addresses = addresses_in(instruction.operation).size();
  while (fields.has("loop", true)) {
    fields.require(instruction.loops.size() < 2 * highest_operand_rank, "the loops are nested too deeply");
    instruction.loops.push_back(fields.read("loop", [&](Scanner& in) { return read_loop(in, addresses); }));
  }
}

void read_result(FieldReader& fields, Section& section) {
  bool is_in_dram = section.kind == Section::Kind::host;
  if (!is_in_dram && fields.has("dram", true)) fields.flag("dram", is_in_dram);
  section.results.push_back({is_in_dram ? Transfer::Route::from_dram : Transfer::Route::between_tiles});
  visit_fields(fields, section.results.back().descriptor);
}

/// The machine unrolls a section's loops, so a few characters could otherwise ask for any amount of memory.
void check_unrolled_size(const Section& section) {
  constexpr double most_bytes = 0x1p32;
  double bytes = 0;
  for (const Instruction& instruction : section.instructions) {
    size_t run_bytes = sizeof(Instruction) + instruction.tiles.size() * sizeof(TileId);
    if (const auto* transfer = std::get_if<Transfer>(&instruction.operation)) {
      for (const TransferAxis& axis : transfer->descriptor.axes) {
        run_bytes += axis.pieces.size() * sizeof(Piece);
      }
    }
    double runs = 1;
    for (const LoopRange& range : instruction.loops) runs *= real(range.count);
    bytes += runs * static_cast<double>(run_bytes);
    if (bytes > most_bytes) {
      throw InputError({section.file, instruction.line}, "the section's loops have too many iterations");
    }
  }
}

void read_into_section(std::string_view name, FieldReader& fields, const Location& where, Section& section) {
  if (name == "result") {
    if (!section.is_operator()) throw InputError(where, "only an operator's section has a result");
    return read_result(fields, section);
  }
  Instruction instruction{.operation = blank_operation(name, where), .line = where.line};
  const bool on_host = section.kind == Section::Kind::host;
  if (runner_of(instruction.operation) == (on_host ? Runner::tiles : Runner::host)) {
    throw InputError(where,
                     fmt::format("'{}' is not an instruction of the {}", name, on_host ? "host" : "tiles"));
  }
  if (!on_host && (is_local(instruction.operation) || std::holds_alternative<Sync>(instruction.operation))) {
    instruction.tiles = fields.read("tiles", read_tiles);
  }
  visit_operation_fields(fields, instruction.operation);
  read_loops(fields, instruction);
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
  } else if (name == "section") {
    Section& section = program.sections.back();
    if (section.kind == Section::Kind::op && fields.has("shares_launch", true)) {
      fields.flag("shares_launch", section.shares_launch);
    }
  } else {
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
  std::for_each(program.sections.begin(), program.sections.end(), check_unrolled_size);
  return program;
}

}  // namespace tilesim
