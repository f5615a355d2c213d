#include <algorithm>
#include <tuple>

#include "models/network/network.hpp"
#include "models/network/port_loads.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Returns whether every message that reaches tile 2n also reaches tile 2n + 1, and vice versa.
bool goes_to_pairs(const TransferDescriptor& descriptor) {
  const auto is_odd = [](const Piece& piece) { return piece.destination.tile % 2 != 0; };
  const auto has_odd = [&](const TransferAxis& axis) {
    return std::any_of(axis.pieces.begin(), axis.pieces.end(), is_odd);
  };
  if (std::count_if(descriptor.axes.begin(), descriptor.axes.end(), has_odd) != 1) return false;
  std::array<std::vector<std::tuple<Place, int64_t, int64_t>>, 2> by_parity;
  for (const Piece& piece : std::find_if(descriptor.axes.begin(), descriptor.axes.end(), has_odd)->pieces) {
    by_parity.at(is_odd(piece) ? 1 : 0).emplace_back(piece.source, piece.count, piece.destination.tile / 2);
  }
  for (auto& pieces : by_parity) std::sort(pieces.begin(), pieces.end());
  return by_parity[0] == by_parity[1];
}

/// A crossbar connects all tiles at the same time, so the busiest port sets the duration.
class Crossbar : public Network {
 public:
  explicit Crossbar(const Architecture& arch) : config_(arch.exchange), tile_count_(arch.tiles.count) {}

  ExchangeCost cost(std::span<const Transfer* const> transfers) const override {
    ExchangeCost total{.descriptors = std::vector<int64_t>(tile_count_)};
    const int64_t each_message = message_cycles();
    for (const Side side : {Side::source, Side::destination}) {
      std::vector<int64_t> busy_cycles(tile_count_);
      for (const Transfer* transfer : transfers) {
        if (transfer->is_in_dram(side)) continue;
        const bool to_pairs =
            side == Side::destination && config_.pairs_share_a_bus && goes_to_pairs(transfer->descriptor);
        for (const PortLoad& load : port_loads(transfer->descriptor, side,
                                               [&](int64_t bytes) { return run_cycles(bytes, to_pairs); })) {
          busy_cycles[load.tile] += load.weight + load.messages * each_message;
          total.descriptors[load.tile] += load.messages;
        }
      }
      total.cycles = std::max(total.cycles, *std::max_element(busy_cycles.begin(), busy_cycles.end()));
    }
    if (!transfers.empty()) total.cycles += latency_cycles();
    return total;
  }

  int64_t run_cycles(int64_t run_bytes, bool to_pairs) const override {
    const double rate = config_.bytes_per_cycle * (to_pairs && config_.pairs_share_a_bus ? 2 : 1);
    return whole_cycles(real(round_up(run_bytes, config_.word_bytes)) / rate) + config_.run_gap_cycles;
  }

  int64_t message_cycles() const override { return config_.message_cycles - config_.run_gap_cycles; }
  int64_t latency_cycles() const override { return config_.latency_cycles; }

 private:
  const ExchangeConfig& config_;
  int64_t tile_count_;
};

}  // namespace

std::unique_ptr<const Network> network_of(const Architecture& arch) {
  return std::make_unique<Crossbar>(arch);
}

}  // namespace tilesim
