#pragma once

#include <memory>
#include <span>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

struct ExchangeCost {
  int64_t cycles = 0;                ///< The cycles include the latency, and are zero without transfers.
  std::vector<int64_t> descriptors;  ///< Each entry counts the messages that one tile sends and receives.
};

/// The network carries transfers between the tiles' ports. The planner estimates with it and the exchange
/// engine charges it, so that the two cannot disagree.
class Network {
 public:
  virtual ~Network() = default;

  /// Returns the cost of transfers that run at the same time, without listing their messages.
  virtual ExchangeCost cost(std::span<const Transfer* const> transfers) const = 0;

  // The planner's closed-form estimates have no transfer descriptors yet, and use the next three functions.

  /// Returns how long one contiguous run occupies a port, including the gap after it. `to_pairs` says that
  /// each receiver's neighbour on the bus gets the run too.
  virtual int64_t run_cycles(int64_t run_bytes, bool to_pairs) const = 0;
  /// Returns the cycles that a message adds to those of its runs, given that its last run needs no gap.
  virtual int64_t message_cycles() const = 0;
  virtual int64_t latency_cycles() const = 0;
};

/// The architecture must outlive its network.
std::unique_ptr<const Network> network_of(const Architecture& arch);

}  // namespace tilesim
