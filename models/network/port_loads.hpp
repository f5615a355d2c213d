#pragma once

#include "models/network/runs.hpp"

namespace tilesim {

/// A PortLoad measures what one tile sends or receives in a transfer.
struct PortLoad {
  int64_t tile;
  int64_t weight;
  int64_t messages;
};

/// Returns the loads on one side of the transfer, with a multicast sent once. A contiguous run of n bytes
/// weighs run_weight(n). A tile may have several entries.
std::vector<PortLoad> port_loads(const TransferDescriptor& descriptor, Side side,
                                 const Runs::Weight& run_weight);

}  // namespace tilesim
