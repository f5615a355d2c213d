#include <fmt/format.h>

#include <map>
#include <set>

#include "models/arch/loader.hpp"
#include "models/network/network.hpp"
#include "models/network/routes.hpp"
#include "tests/helpers/random_transfer.hpp"

namespace tilesim::test {
namespace {

/// Has 16 tiles, links of a byte a cycle, and ports that never bind.
Architecture grid_with(const std::string& topology, const std::string& keys) {
  return load_architecture(
      "mini", {"exchange={bytes_per_cycle: 4096, word_bytes: 1, run_gap_cycles: 0, message_cycles: 0}",
               "exchange.latency_cycles=0", "dram.latency_ns=0", "exchange.topology=" + topology,
               "exchange.grid={link_bytes_per_cycle: 1, hop_cycles: 10}", "exchange.grid={" + keys + "}"});
}

ExchangeCost cost_on(const Architecture& arch, const std::string& kind, const std::string& pieces) {
  const Section section = section_of(fmt::format(
      "sync tiles=0\n{} live=0 element_bytes=1 source=0 destination=4096 axis=1>1,{}\n", kind, pieces));
  return network_of(arch)->cost(transfers_after(section.instructions, 0));
}

/// The key is a link's network, column and row, and its direction as one of "rldu".
using LinkCycles = std::map<std::tuple<int64_t, int64_t, int64_t, char>, int64_t>;

LinkCycles link_cycles(const Architecture& arch, const ExchangeCost& cost) {
  const std::vector<Link> links = links_of(arch);
  LinkCycles all;
  for (const auto& [number, cycles] : cost.links) {
    const Link& link = links.at(number);
    all[{link.network, link.from[0], link.from[1], "rldu"[2 * link.dimension + (link.is_backward ? 1 : 0)]}] =
        cycles;
  }
  return all;
}

TEST(GridNetwork, AMessageGoesAlongItsRowFirstAndIsAcknowledged) {
  const Architecture arch = grid_with("mesh", "");
  const ExchangeCost cost = cost_on(arch, "transfer", "7@0>1@0*100");
  EXPECT_EQ(link_cycles(arch, cost),
            (LinkCycles{{{0, 3, 1, 'l'}, 100}, {{0, 2, 1, 'l'}, 100}, {{0, 1, 1, 'u'}, 100}}));
  EXPECT_EQ(cost.cycles(), 100 + 2 * 3 * 10);
  const Architecture other = grid_with("mesh", "routing: yx");
  EXPECT_EQ(link_cycles(other, cost_on(other, "transfer", "7@0>2@0*9")),
            (LinkCycles{{{0, 3, 1, 'u'}, 9}, {{0, 3, 0, 'l'}, 9}}));
  EXPECT_EQ(cost_on(arch, "transfer", "5@0>5@0*100").cycles(), 1) << "a tile needs no link to itself";
}

TEST(GridNetwork, ATorusTakesTheShortWayUnlessItsRingsAreOneWay) {
  EXPECT_EQ(cost_on(grid_with("mesh", ""), "transfer", "0@0>3@0*100").cycles(), 100 + 60);
  EXPECT_EQ(cost_on(grid_with("torus", ""), "transfer", "0@0>3@0*100").cycles(), 100 + 20);
  const ExchangeCost round_the_ring = cost_on(grid_with("torus", "one_way: true"), "transfer", "1@0>0@0*100");
  EXPECT_EQ(round_the_ring.links.size(), 3U);
  EXPECT_EQ(round_the_ring.cycles(), 100 + 40);
}

TEST(GridNetwork, AMulticastCrossesEachLinkOnceAndOtherMessagesAddUp) {
  const Architecture arch = grid_with("mesh", "shared_link_efficiency: 0.5");
  EXPECT_EQ(cost_on(arch, "transfer", "0@0>1@0*100,0@0>2@0*100,0@0>7@0*100").cycles(), 100 + 80);
  EXPECT_EQ(cost_on(arch, "transfer", "0@0>1@0*100,0@100>2@0*100,0@200>7@0*100").cycles(), 2 * 300 + 80);
}

TEST(GridNetwork, ASecondNetworkTakesHalfWhereThatHelps) {
  const Architecture arch = grid_with("mesh", "networks: 2");
  EXPECT_EQ(
      link_cycles(arch, cost_on(arch, "transfer", "0@0>5@0*100")),
      (LinkCycles{{{0, 0, 0, 'r'}, 50}, {{0, 1, 0, 'd'}, 50}, {{1, 0, 0, 'd'}, 50}, {{1, 0, 1, 'r'}, 50}}));
}

TEST(GridNetwork, DramsPortsShareEveryMessage) {
  const Architecture arch =
      grid_with("mesh", "columns: 5, rows: 4, tile_columns: [1, 2, 3, 4], dram_ports: [[0, 0], [0, 1]]");
  EXPECT_EQ(link_cycles(arch, cost_on(arch, "load", "0@0>4@0*100")),
            (LinkCycles{{{0, 0, 0, 'r'}, 50}, {{0, 1, 0, 'd'}, 50}, {{0, 0, 1, 'r'}, 50}}));
  EXPECT_EQ(link_cycles(arch, cost_on(arch, "store", "4@0>0@0*100")),
            (LinkCycles{{{0, 1, 1, 'l'}, 100}, {{0, 0, 1, 'u'}, 50}}));
}

/// Walks from router to router, and notes each link on the way.
void walk(const Architecture& arch, const Router& size, Router at, const Router& to,
          std::set<LinkCycles::key_type>& links) {
  const bool wraps = arch.exchange.topology() == Topology::torus;
  const size_t first = arch.exchange.grid.routing_index;
  for (const size_t axis : {first, 1 - first}) {
    const int64_t ahead = (to[axis] - at[axis] + size[axis]) % size[axis];
    const bool goes_back =
        wraps ? !arch.exchange.grid.one_way && 2 * ahead > size[axis] : to[axis] < at[axis];
    for (; at[axis] != to[axis]; at[axis] = (at[axis] + (goes_back ? size[axis] - 1 : 1)) % size[axis]) {
      links.insert({0, at[0], at[1], "rldu"[2 * axis + (goes_back ? 1 : 0)]});
    }
  }
}

/// Lists every message, and takes those with the same source pieces as one multicast.
LinkCycles by_walking(const Architecture& arch, const TransferDescriptor& descriptor) {
  const Grid grid = grid_of(arch);
  std::map<std::vector<std::pair<Place, int64_t>>, std::set<LinkCycles::key_type>> trees;
  for (int64_t index = 0; index < message_count(descriptor); ++index) {
    std::vector<std::pair<Place, int64_t>> sent;
    for (int64_t rest = index, axis = std::ssize(descriptor.axes) - 1; axis >= 0; --axis) {
      const std::vector<Piece>& pieces = descriptor.axes[axis].pieces;
      sent.emplace_back(pieces[rest % pieces.size()].source, pieces[rest % pieces.size()].count);
      rest /= std::ssize(pieces);
    }
    const Message message = message_at(descriptor, index);
    walk(arch, grid.size, grid.tiles.at(message.source.tile), grid.tiles.at(message.destination.tile),
         trees[sent]);
  }
  LinkCycles all;
  for (const auto& [sent, links] : trees) {
    int64_t bytes = descriptor.element_bytes;
    for (const auto& piece : sent) bytes *= piece.second;
    for (const auto& link : links) all[link] += bytes;
  }
  return all;
}

TEST(GridNetwork, EqualsAWalkOfEveryMessage) {
  Random random(11);
  for (int trial = 0; trial < 36; ++trial) {
    const Architecture arch =
        grid_with(trial % 3 == 0 ? "mesh" : "torus",
                  fmt::format("columns: {}, one_way: {}, routing: {}", random.between(1, 7), trial % 3 == 1,
                              trial % 2 == 0 ? "xy" : "yx"));
    for (int count = 0; count < 30; ++count) {
      const Transfer transfer{.descriptor = random_descriptor(random, 0, 0)};
      ASSERT_EQ(link_cycles(arch, network_of(arch)->cost(std::vector{&transfer})),
                by_walking(arch, transfer.descriptor))
          << trial;
    }
  }
}

TEST(GridNetwork, TheEstimatePrefersNearTilesAndMulticastsAlongALine) {
  const Architecture arch = grid_with("mesh", "");
  const auto cycles_per_byte = [&](const Flow& flow) {
    return network_of(arch)->link_cycles_per_byte({&flow, 1});
  };
  EXPECT_LT(cycles_per_byte({0, {1}}), cycles_per_byte({0, {3}}));
  EXPECT_LT(cycles_per_byte({0, {1, 2, 3}}), cycles_per_byte({0, {5, 10, 15}}));
}

TEST(ExchangeCost, ATileStartsMessagesWhileItsPortWorks) {
  const Architecture arch =
      load_architecture("mini", {"exchange={bytes_per_cycle: 1, word_bytes: 1, run_gap_cycles: 0, "
                                 "message_cycles: 0, latency_cycles: 0, "
                                 "message_interval_cycles: 20}"});
  EXPECT_EQ(cost_on(arch, "transfer", "0@0>1@0*5,0@8>2@0*5").cycles(), 40);
  EXPECT_EQ(cost_on(arch, "transfer", "0@0>1@0*25,0@32>2@0*25").cycles(), 50);
  EXPECT_EQ(cost_on(arch, "transfer", "1@0>0@0*5,2@0>0@8*5").cycles(), 20) << "each sender starts its own";
  EXPECT_EQ(cost_on(arch, "load", "0@0>0@0*5,0@16>0@8*5").cycles(), 40);
}

}  // namespace
}  // namespace tilesim::test
