#include "models/cost/section_cost.hpp"

#include <algorithm>

#include "isa/program.hpp"
#include "models/cost/compute_cost.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/network/network.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

int64_t SectionCost::most_code_bytes() const {
  return *std::max_element(code_bytes.begin(), code_bytes.end());
}

SectionCost section_cost(const Architecture& arch, const std::vector<Instruction>& instructions) {
  SectionCost cost{.code_bytes = std::vector<int64_t>(arch.tiles.count)};
  const std::unique_ptr<const Network> network = network_of(arch);
  std::vector<int64_t> busy_cycles(arch.tiles.count);
  const auto wait_for_slowest_tile = [&] {
    cost.estimated_cycles =
        add_cycles(cost.estimated_cycles, *std::max_element(busy_cycles.begin(), busy_cycles.end()));
    std::fill(busy_cycles.begin(), busy_cycles.end(), 0);
  };
  for (size_t index = 0; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    const int64_t cycles = instruction_cycles(arch.tiles, instruction.operation);
    for (const TileId tile : instruction.tiles) {
      busy_cycles[tile] = add_cycles(busy_cycles[tile], cycles);
      cost.code_bytes[tile] += arch.tiles.instruction_bytes;
    }
    if (!std::holds_alternative<Sync>(instruction.operation)) continue;
    wait_for_slowest_tile();
    const std::vector<const Transfer*> transfers = transfers_after(instructions, index);
    const ExchangeCost exchange = network->cost(transfers);
    cost.estimated_cycles = add_cycles(
        cost.estimated_cycles,
        arch.exchange.sync_cycles + std::max(exchange.cycles, link_cycles(arch, dram_traffic(transfers))));
    for (size_t tile = 0; tile < cost.code_bytes.size(); ++tile) {
      cost.code_bytes[tile] += exchange.descriptors[tile] * arch.exchange.descriptor_bytes;
    }
  }
  wait_for_slowest_tile();
  return cost;
}

}  // namespace tilesim
