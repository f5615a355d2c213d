#include "isa/program.hpp"

#include <fmt/format.h>

#include <numeric>

namespace tilesim {

TileSet all_tiles(int64_t count) {
  TileSet tiles(count);
  std::iota(tiles.begin(), tiles.end(), 0);
  return tiles;
}

int64_t dram_bytes_of(const std::vector<DramTensor>& tensors) {
  int64_t bytes = 0;
  for (const DramTensor& tensor : tensors) bytes = std::max(bytes, tensor.address + tensor.type.bytes());
  return bytes;
}

std::string describe_section(const Section& section) {
  if (section.is_operator()) return fmt::format("operator '{}'", section.name);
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
  const std::string where =
      section.kind == Section::Kind::host ? "on the host" : fmt::format("tile {}", tile);
  throw DeviceFault(fmt::format("{}, {}: {}", describe_instruction(section, index), where, cause));
}

std::vector<const Transfer*> transfers_after(const std::vector<Instruction>& instructions,
                                             size_t sync_index) {
  std::vector<const Transfer*> transfers;
  for (size_t index = sync_index + 1; index < instructions.size(); ++index) {
    const auto* transfer = std::get_if<Transfer>(&instructions[index].operation);
    if (transfer == nullptr || transfer->tag) break;
    transfers.push_back(transfer);
  }
  return transfers;
}

}  // namespace tilesim
