#pragma once

#include "models/network/crossbar.hpp"
#include "models/network/routes.hpp"

namespace tilesim {

/// A mesh or a torus gives the tiles the ports of a crossbar, and puts links and hops between them.
class GridNetwork : public Crossbar {
 public:
  explicit GridNetwork(const Architecture& arch);

  ExchangeCost cost(std::span<const Transfer* const> transfers) const override;
  int64_t latency_cycles() const override;
  double link_cycles_per_byte(std::span<const Flow> sample) const override;

 private:
  /// Says what each network would have to do if it carried some flows alone.
  struct Traffic {
    std::vector<Routes> networks;
    int64_t most_hops = 0;
  };

  /// Calls visit(sender, receivers, shares) for each tree that carries so many shares of the flow's bytes.
  template <class Visit>
  void for_each_tree(const Flow& flow, std::span<const Router> dram_ports, const Visit& visit) const;
  void route(const Flow& flow, int64_t bytes, Traffic& traffic) const;
  double cycles_of(const LinkLoad& load) const;
  double busiest_cycles(const std::vector<LinkLoad>& loads) const;
  /// Adds the traffic to the loads of all links, on the networks where it leaves the busiest one least busy.
  void assign(const Traffic& traffic, bool is_load, std::vector<LinkLoad>& loads) const;
  double dram_cycles_per_byte(bool is_load, size_t network) const;

  const Architecture& arch_;
  const GridConfig& config_;
  Grid grid_;
  /// A byte has so many shares, so that DRAM's ports and the networks can each take a whole number.
  int64_t shares_;
  Traffic empty_;
  // These only save time.
  mutable std::array<std::vector<double>, 2> dram_cycles_per_byte_;
  mutable std::vector<Router> receivers_;
};

}  // namespace tilesim
