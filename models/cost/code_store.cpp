#include "models/cost/code_store.hpp"

#include <algorithm>

#include "isa/loops.hpp"
#include "isa/numerics/random.hpp"
#include "models/network/network.hpp"

namespace tilesim {
namespace {

std::vector<Instruction> without_arguments(const std::vector<Instruction>& code) {
  std::vector<Instruction> routine;
  for (const Instruction& instruction : code) {
    if (as_dma(instruction.operation) != nullptr || std::holds_alternative<Wait>(instruction.operation)) {
      continue;
    }
    routine.push_back(instruction);
    routine.back().line = 0;
    Operation& operation = routine.back().operation;
    for (Address* address : addresses_in(operation)) *address = 0;
    if (Log2Scale* scale = scales_of(operation).front()) scale->immediate = 0;
    auto* transfer = std::get_if<Transfer>(&operation);
    if (transfer == nullptr || transfer->descriptor.axes.empty()) continue;
    shift_tiles(transfer->descriptor, Side::source,
                -transfer->descriptor.axes.front().pieces.front().source.tile);
  }
  return routine;
}

uint64_t hash_of(const std::vector<Instruction>& routine) {
  uint64_t hash = 0;
  for (const Instruction& instruction : routine) {
    const auto* transfer = std::get_if<Transfer>(&instruction.operation);
    hash =
        random_bits(random_bits(hash, instruction.operation.index()),
                    transfer != nullptr ? delivered_bytes(transfer->descriptor) : instruction.tiles.size());
  }
  return hash;
}

}  // namespace

void CodeStore::add(const std::vector<Instruction>& code, const std::vector<int64_t>& section_bytes) {
  std::vector<Instruction> routine = without_arguments(code);
  const uint64_t hash = hash_of(routine);
  const auto [first, end] = routines_by_hash_.equal_range(hash);
  auto same = std::find_if(first, end, [&](const auto& entry) { return entry.second.code == routine; });
  if (same == end) {
    same = routines_by_hash_.emplace(hash, Routine{std::move(routine), std::vector<int64_t>(bytes_.size())});
  }
  // The sections may read other tiles, and a tile needs the largest part that any of them gives it.
  std::vector<int64_t>& held = same->second.bytes;
  for (size_t tile = 0; tile < bytes_.size(); ++tile) {
    const int64_t more = std::max<int64_t>(section_bytes[tile] - held[tile], 0);
    held[tile] += more;
    bytes_[tile] += more;
  }
}

int64_t CodeStore::most_bytes() const { return largest_count(bytes_); }

}  // namespace tilesim
