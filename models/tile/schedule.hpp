#pragma once

#include <cstdint>
#include <vector>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/breakdown.hpp"
#include "models/cost/timeline.hpp"

namespace tilesim {

/// A section, decoded once for all the tiles that share its code.
struct Schedule {
  struct Step {
    Activity activity;
    int64_t cycles;
    std::string_view mnemonic;
  };

  const Section* section = nullptr;
  int64_t start_cycle = 0;
  Timeline* timeline = nullptr;                ///< If one is kept.
  std::vector<Step> steps;                     ///< One for each instruction.
  std::vector<std::vector<uint32_t>> streams;  ///< For each tile, the instructions that it runs.
};

/// Reuses the schedule's memory. Faults on a matrix instruction that the tiles do not offer.
void decode(const Section& section, const TileConfig& tiles, Schedule& schedule);

}  // namespace tilesim
