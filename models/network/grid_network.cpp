#include "models/network/grid_network.hpp"

#include <algorithm>
#include <limits>

#include "models/network/flows.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

GridNetwork::GridNetwork(const Architecture& arch)
    : Crossbar(arch),
      arch_(arch),
      config_(arch.exchange.grid),
      grid_(grid_of(arch)),
      shares_(std::ssize(grid_.dram_ports) * config_.networks) {
  for (int64_t network = 0; network < config_.networks; ++network) {
    empty_.networks.emplace_back(arch.exchange, grid_.size, network);
  }
}

/// Every tensor is dealt evenly to DRAM's ports.
template <class Visit>
void GridNetwork::for_each_tree(const Flow& flow, std::span<const Router> dram_ports,
                                const Visit& visit) const {
  const int64_t port_shares = shares_ / std::ssize(dram_ports);
  if (flow.receivers.front() == Flow::dram) {
    for (const Router& port : dram_ports) visit(grid_.tiles[flow.sender], std::span(&port, 1), port_shares);
    return;
  }
  receivers_.clear();
  for (const TileId tile : flow.receivers) receivers_.push_back(grid_.tiles[tile]);
  if (flow.sender != Flow::dram) return visit(grid_.tiles[flow.sender], receivers_, shares_);
  for (const Router& port : dram_ports) visit(port, receivers_, port_shares);
}

void GridNetwork::route(const Flow& flow, int64_t bytes, Traffic& traffic) const {
  for_each_tree(
      flow, grid_.dram_ports, [&](const Router& sender, std::span<const Router> receivers, int64_t shares) {
        for (Routes& routes : traffic.networks) {
          routes.send(sender, receivers, checked_multiply(bytes, shares));
        }
        for (const Router& receiver : receivers) {
          traffic.most_hops =
              std::max(traffic.most_hops, traffic.networks.front().round_trip_hops(sender, receiver));
        }
      });
}

double GridNetwork::cycles_of(const LinkLoad& load) const {
  const double efficiency = load.flows > 1 ? config_.shared_link_efficiency : 1;
  return real(load.bytes) / (real(shares_) * arch_.exchange.link_bytes_per_cycle() * efficiency);
}

double GridNetwork::busiest_cycles(const std::vector<LinkLoad>& loads) const {
  std::array<int64_t, 2> most_bytes{};
  for (const auto& [bytes, flows] : loads) {
    int64_t& most = most_bytes[flows > 1 ? 1 : 0];
    most = std::max(most, bytes);
  }
  return std::max(cycles_of({most_bytes[0], 1}), cycles_of({most_bytes[1], 2}));
}

void GridNetwork::assign(const Traffic& traffic, bool is_load, std::vector<LinkLoad>& loads) const {
  std::vector<std::vector<LinkLoad>> added;
  added.reserve(traffic.networks.size());
  for (const Routes& routes : traffic.networks) added.push_back(routes.loads());
  // Of equal choices, loads take the first network and the rest the second, so that they seldom meet.
  std::vector<std::vector<size_t>> choices{{0}};
  if (added.size() == 2) choices = {{is_load ? 0U : 1U}, {is_load ? 1U : 0U}, {0, 1}};
  std::vector<LinkLoad> best;
  double least_cycles = std::numeric_limits<double>::infinity();
  for (const std::vector<size_t>& choice : choices) {
    std::vector<LinkLoad> trial = loads;
    for (const size_t network : choice) {
      for (LinkLoad* load = &trial[network * added[network].size()]; const LinkLoad& more : added[network]) {
        *load = {checked_add(load->bytes, more.bytes >> (choice.size() - 1)), load->flows + more.flows};
        ++load;
      }
    }
    const double cycles = busiest_cycles(trial);
    if (cycles < least_cycles) std::tie(least_cycles, best) = std::pair(cycles, std::move(trial));
  }
  loads = std::move(best);
}

ExchangeCost GridNetwork::cost(std::span<const Transfer* const> transfers) const {
  ExchangeCost total = Crossbar::cost(transfers);
  std::vector<LinkLoad> loads(4 * grid_.router_count() * config_.networks);
  int64_t longest_path_cycles = 0;
  for (const Transfer* transfer : transfers) {
    Traffic traffic = empty_;
    for_each_flow(*transfer, arch_.exchange.word_bytes,
                  [&](const Flow& flow, int64_t bytes) { route(flow, bytes, traffic); });
    assign(traffic, transfer->is_in_dram(Side::source), loads);
    int64_t path_cycles = traffic.most_hops * config_.hop_cycles;
    if (transfer->route != Transfer::Route::between_tiles) {
      total.dram_path_cycles = std::max(total.dram_path_cycles, path_cycles);
      path_cycles += arch_.dram_latency_cycles();
    }
    longest_path_cycles = std::max(longest_path_cycles, path_cycles);
  }
  total.latency_cycles += longest_path_cycles;
  for (int64_t link = 0; link < std::ssize(loads); ++link) {
    if (loads[link].flows > 0) total.links.push_back({link, whole_cycles(cycles_of(loads[link]))});
  }
  return total;
}

int64_t GridNetwork::latency_cycles() const {
  const int64_t lengths = arch_.exchange.topology() == Topology::mesh ? 2 : 1;
  return Crossbar::latency_cycles() + lengths * (grid_.size[0] + grid_.size[1]) * config_.hop_cycles;
}

/// This is for tiles that each have bytes of their own. The links next to the ports then carry the most.
double GridNetwork::dram_cycles_per_byte(bool is_load, size_t network) const {
  std::vector<double>& known = dram_cycles_per_byte_.at(is_load ? 0 : 1);
  if (!known.empty()) return known[network];
  Traffic traffic = empty_;
  for (TileId tile = 0; tile < std::ssize(grid_.tiles); ++tile) {
    route(is_load ? Flow{Flow::dram, {tile}} : Flow{tile, {Flow::dram}}, 1, traffic);
  }
  for (const Routes& routes : traffic.networks) {
    known.push_back(busiest_cycles(routes.loads()) / real(std::ssize(grid_.tiles)));
  }
  return known[network];
}

/// A few flows say nothing about single links, so their load is taken as even over the links of a dimension.
double GridNetwork::link_cycles_per_byte(std::span<const Flow> sample) const {
  // Lines without tiles carry little.
  const double links = std::sqrt(real(grid_.router_count() * std::ssize(grid_.tiles))) *
                       (arch_.exchange.has_one_way_rings() ? 1 : 2);
  const bool is_load = sample.front().sender == Flow::dram;
  const bool uses_dram = is_load || sample.front().receivers.front() == Flow::dram;
  std::vector<double> alone;
  for (const Routes& routes : empty_.networks) {
    std::array<int64_t, 2> taken{};
    for (size_t index = 0; index < sample.size(); ++index) {
      const Router& port = grid_.dram_ports[index * grid_.dram_ports.size() / sample.size()];
      for_each_tree(sample[index], {&port, 1},
                    [&](const Router& sender, std::span<const Router> receivers, int64_t shares) {
                      const std::array<int64_t, 2> lengths = routes.tree_lengths(sender, receivers);
                      taken = {taken[0] + lengths[0] * shares, taken[1] + lengths[1] * shares};
                    });
    }
    const double even = cycles_of({std::max(taken[0], taken[1]), 2}) / (links * real(std::ssize(sample)));
    alone.push_back(std::max(even, uses_dram ? dram_cycles_per_byte(is_load, alone.size()) : 0));
  }
  const auto [faster, slower] = std::minmax(alone.front(), alone.back());
  return std::min(faster, slower / real(config_.networks));
}

}  // namespace tilesim
