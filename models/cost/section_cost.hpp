#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "isa/instructions.hpp"
#include "models/cost/dma_queue.hpp"
#include "models/network/network.hpp"

namespace tilesim {

struct SectionCost {
  /// The planner decides by this estimate, which treats every barrier as chip-wide.
  int64_t estimated_cycles = 0;
  /// Each entry is the SRAM that instructions and transfer descriptors take on one tile. An instruction in a
  /// loop counts once. The DMA engines read their commands from DRAM, so those and the waits take none.
  std::vector<int64_t> code_bytes;

  int64_t most_code_bytes() const;
};

/// Costs one section after another, with the transfers that are in flight between them.
class SectionCoster {
 public:
  explicit SectionCoster(const Architecture& arch);

  /// Code that is not empty first waits for its launch, unless it `shares_launch` with the section before.
  SectionCost add(const std::vector<Instruction>& code, bool shares_launch = false);
  /// Returns whether no transfer is in flight, so that the next section costs what it would alone.
  bool is_idle() const { return completions_by_tag_.empty(); }

 private:
  struct TransferCost {
    ExchangeCost network;
    DramTraffic traffic;
  };

  const TransferCost& cost_together(const std::vector<Instruction>& code, const std::vector<size_t>& indices);
  int64_t serve(int64_t request_cycle, const DramTraffic& traffic);
  int64_t slowest_tile_cycle() const;
  void hold_tiles_until(int64_t cycle);
  void run_exchange(const TransferCost& cost);

  const Architecture& arch_;
  std::unique_ptr<const Network> network_;
  LinkQueue links_;
  DmaQueue dma_;
  int64_t cycle_ = 0;                 ///< The tiles were last together in this cycle.
  std::vector<int64_t> busy_cycles_;  ///< Each tile has worked this long since.
  int64_t dram_free_cycle_ = 0;
  std::vector<std::pair<Address, int64_t>> completions_by_tag_;

  // These are of the current section. A loop repeats its transfers, which are costed only once.
  std::map<std::vector<size_t>, TransferCost> transfer_costs_;
  std::vector<bool> has_code_;
  std::vector<int64_t> code_bytes_;
};

inline SectionCost section_cost(const Architecture& arch, const std::vector<Instruction>& code) {
  return SectionCoster(arch).add(code);
}

}  // namespace tilesim
