#include "isa/program.hpp"

#include <fmt/core.h>

#include <numeric>

#include "isa/text_fields.hpp"

namespace tilesim {

TileSet all_tiles(int64_t count) {
  TileSet tiles(count);
  std::iota(tiles.begin(), tiles.end(), 0);
  return tiles;
}

std::string describe_section(const Section& section) {
  if (section.kind == Section::Kind::op) return fmt::format("operator '{}'", section.name);
  return fmt::format("the {} section", name_of(section.kind));
}

std::string describe_instruction(const Section& section, size_t index) {
  const Instruction& instruction = section.instructions[index];
  const std::string where =
      section.file.empty() ? "" : ", " + to_string(Location{section.file, instruction.line});
  return fmt::format("{}, instruction {} ({}{})", describe_section(section), index + 1,
                     mnemonic(instruction.operation), where);
}

void raise_fault(const Section& section, size_t index, int64_t tile, const std::string& cause) {
  throw DeviceFault(fmt::format("{}, tile {}: {}", describe_instruction(section, index), tile, cause));
}

std::vector<const Transfer*> transfers_after(const std::vector<Instruction>& instructions,
                                             size_t sync_index) {
  std::vector<const Transfer*> transfers;
  for (size_t index = sync_index + 1; index < instructions.size(); ++index) {
    const auto* transfer = std::get_if<Transfer>(&instructions[index].operation);
    if (transfer == nullptr) break;
    transfers.push_back(transfer);
  }
  return transfers;
}

}  // namespace tilesim
