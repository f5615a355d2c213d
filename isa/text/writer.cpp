#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isa/text/fields.hpp"
#include "isa/text/text.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

/// Runs of evenly spaced tiles become "0-15" or "0-60/4".
std::string tiles_text(const TileSet& tiles) {
  Names runs;
  for (size_t first = 0; first < tiles.size();) {
    size_t last = std::min(first + 1, tiles.size() - 1);
    const TileId step = tiles[last] - tiles[first];
    while (last + 1 < tiles.size() && tiles[last + 1] - tiles[last] == step) ++last;
    if (step != 1 && last < first + 2) last = first;
    std::string& run = runs.emplace_back(std::to_string(tiles[first]));
    if (last > first) run += fmt::format("-{}", tiles[last]);
    if (last > first && step > 1) run += fmt::format("/{}", step);
    first = last + 1;
  }
  return joined(runs, ",");
}

/// Returns text such as "3", "0-7" or "0-6/2[0,64]".
std::string loop_text(const LoopRange& range) {
  std::string text = std::to_string(range.first);
  if (range.count > 1) text += fmt::format("-{}", range.last());
  if (range.step > 1) text += fmt::format("/{}", range.step);
  if (!range.advances.empty()) text += fmt::format("[{}]", fmt::join(range.advances, ","));
  return text;
}

std::string address_text(const Address& address) {
  constexpr std::array symbols{"", "operand", "result", "scratch"};
  if (address.base == Symbol()) return std::to_string(address.offset);
  return fmt::format("{}{}{:+}", symbols.at(static_cast<size_t>(address.base.kind)), address.base.index,
                     address.offset);
}

std::string operand_text(const Strided& operand) {
  return fmt::format("{}[{}]", address_text(operand.address), fmt::join(operand.strides, ","));
}

std::string scalar_operand_text(const ScalarOperand& operand) {
  if (operand.kind == ScalarOperand::Kind::number) return fmt::format("{}", operand.number);
  return fmt::format("{}{}", operand.kind == ScalarOperand::Kind::source ? '$' : '%', operand.index);
}

class FieldWriter {
 public:
  explicit FieldWriter(std::string& text) : text_(text) {}

  void write(std::string_view key, const auto& value) { text_ += fmt::format(" {}={}", key, value); }

  void count(std::string_view key, int64_t value) { write(key, value); }
  void address(std::string_view key, const Address& value) { write(key, address_text(value)); }
  void tag(std::string_view key, const std::optional<Address>& value) { address(key, value.value()); }
  void element_bytes(std::string_view key, int64_t value) { write(key, value); }
  void flag(std::string_view key, bool value) { write(key, value ? 1 : 0); }
  void format(std::string_view key, const Format* value) { write(key, value->name); }
  void arithmetic_format(std::string_view key, const Format* value) { format(key, value); }
  void multiplied_format(std::string_view key, const Format* value) { format(key, value); }
  void index(std::string_view key, size_t value, size_t /*count*/) { write(key, value); }
  void choice(std::string_view key, auto value, auto /*parse*/) { write(key, name_of(value)); }
  void shape(std::string_view key, const Shape& value) {
    write(key, fmt::format("[{}]", fmt::join(value, ",")));
  }
  void operand(std::string_view key, const Strided& value, size_t /*rank*/) {
    write(key, operand_text(value));
  }
  void integer(std::string_view key, int64_t value, int64_t /*lowest*/, int64_t /*highest*/) {
    write(key, value);
  }
  void scales(std::string_view key, const Shape& value, int64_t /*count*/) { shape(key, value); }
  void tensor_shape(std::string_view key, const Shape& value) { shape(key, value); }
  void number(std::string_view key, double value) { write(key, value); }
  void numbers(std::string_view key, const std::vector<double>& value, int64_t /*count*/) {
    write(key, fmt::format("[{}]", fmt::join(value, ",")));
  }
  void typed(std::string_view key, const Typed& value, size_t /*rank*/) {
    write(key, fmt::format("{}:{}", value.format->name, operand_text(value.at)));
  }
  void sources(std::string_view key, const std::vector<Typed>& value, size_t rank) {
    for (const Typed& source : value) typed(key, source, rank);
  }

  void scalar_ops(std::string_view key, const std::vector<ScalarOp>& value, size_t /*sources*/) {
    for (const ScalarOp& op : value) {
      Names arguments;
      for (const ScalarOperand& operand : op.arguments) arguments.push_back(scalar_operand_text(operand));
      write(key, fmt::format("{}:{}({})", op.format->name, name_of(op.function), joined(arguments, ",")));
    }
  }

  static void require(bool holds, const char* rule) { ensure(holds, rule); }
  static bool has(std::string_view /*key*/, bool present) { return present; }

  void scale(std::string_view key, const Log2Scale& value, size_t /*rank*/) {
    if (value.argument != Log2Scale::Argument::none) return write(key, "argument");
    write(key, value.in_memory ? fmt::format("@{}", operand_text(*value.in_memory))
                               : std::to_string(value.immediate));
  }

  void axes(std::string_view key, const std::vector<TransferAxis>& value) {
    for (const TransferAxis& axis : value) {
      write(key, fmt::format("{}>{}", axis.source_stride, axis.destination_stride));
      for (const Piece& piece : axis.pieces) {
        fmt::format_to(std::back_inserter(text_), ",{}@{}>{}@{}*{}", piece.source.tile, piece.source.offset,
                       piece.destination.tile, piece.destination.offset, piece.count);
      }
    }
  }

 private:
  std::string& text_;
};

}  // namespace

std::string header_text(const std::vector<DramTensor>& tensors) {
  std::string text = fmt::format("{}\n", program_header);
  FieldWriter fields(text);
  for (const DramTensor& tensor : tensors) {
    text += "tensor " + in_quotes(tensor.name);
    visit_fields(fields, tensor);
    text += '\n';
  }
  return text;
}

std::string code_text(const std::vector<Instruction>& instructions) {
  std::string text;
  FieldWriter fields(text);
  for (const Instruction& instruction : instructions) {
    text += mnemonic(instruction.operation);
    for (const LoopRange& range : instruction.loops) fields.write("loop", loop_text(range));
    if (!instruction.tiles.empty()) fields.write("tiles", tiles_text(instruction.tiles));
    visit_operation_fields(fields, instruction.operation);
    text += '\n';
  }
  return text;
}

std::string to_text(const Section& section) {
  std::string text = fmt::format("\nsection {}", name_of(section.kind));
  if (section.is_operator()) text += " " + in_quotes(section.name);
  FieldWriter fields(text);
  if (section.shares_launch) fields.flag("shares_launch", true);
  text += '\n' + code_text(section.instructions);
  for (const Transfer& result : section.results) {
    text += "result";
    if (section.kind != Section::Kind::host && result.is_in_dram(Side::source)) fields.flag("dram", true);
    visit_fields(fields, result.descriptor);
    text += '\n';
  }
  return text;
}

}  // namespace tilesim
