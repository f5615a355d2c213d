#include "workloads/compiler/unit_search.hpp"

#include <bitset>

#include "tests/helpers/graphs.hpp"

namespace tilesim::test {
namespace {

/// Each operator of the chain has its cycles on the tiles and on the host, and each copy costs the same.
struct ChainOfCosts {
  std::vector<std::pair<std::optional<int64_t>, int64_t>> cycles;
  int64_t copy_cycles = 0;

  /// Returns a letter for each operator: T for the tiles and h for the host.
  std::string chosen() const {
    Names ops;
    std::vector<Assignment> assignments;
    for (const auto& [on_tiles, on_host] : cycles) {
      ops.push_back("{op: tanh, name: t" + std::to_string(ops.size()) + "}");
      assignments.push_back({.estimates = {on_tiles, std::nullopt, on_host}});
    }
    const Graph graph = graph_of("x: {shape: [1]}", joined(ops));
    std::string letters;
    const std::vector<int64_t> copies(graph.values.size(), copy_cycles);
    for (const Unit unit : choose_units(graph, assignments, copies)) {
      letters += unit == Unit::tiles ? 'T' : 'h';
    }
    return letters;
  }

  int64_t cost_of(const std::string& letters) const {
    int64_t total = 0;
    for (size_t index = 0; index < letters.size(); ++index) {
      total += letters[index] == 'T' ? cycles[index].first.value() : cycles[index].second;
      if (index > 0 && letters[index] != letters[index - 1]) total += copy_cycles;
    }
    return total;
  }
};

TEST(UnitSearch, AnOperatorLeavesItsNeighboursOnlyIfThatPaysForBothCopies) {
  EXPECT_EQ((ChainOfCosts{{{1, 99}, {31, 10}, {1, 99}}, 10}.chosen()), "ThT");
  EXPECT_EQ((ChainOfCosts{{{1, 99}, {29, 10}, {1, 99}}, 10}.chosen()), "TTT");
}

TEST(UnitSearch, NeighboursMoveTogetherWhereNoneGainsAlone) {
  EXPECT_EQ((ChainOfCosts{{{1, 99}, {18, 10}, {18, 10}, {18, 10}, {1, 99}}, 10}.chosen()), "ThhhT");
}

TEST(UnitSearch, NeverChoosesAUnitWithoutAnEstimate) {
  EXPECT_EQ((ChainOfCosts{{{1, 99}, {std::nullopt, 1000}, {1, 99}}, 10}.chosen()), "ThT");
}

TEST(UnitSearch, FindsTheBestOfAllChoicesForAShortChain) {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    ChainOfCosts chain{{}, random.between(0, 30)};
    chain.cycles.resize(7);
    for (auto& cycles : chain.cycles) cycles = {random.between(1, 50), random.between(1, 50)};
    int64_t best = std::numeric_limits<int64_t>::max();
    for (unsigned bits = 0; bits < 128; ++bits) {
      best = std::min(best, chain.cost_of(std::bitset<7>(bits).to_string('h', 'T')));
    }
    EXPECT_EQ(chain.cost_of(chain.chosen()), best) << trial;
  }
}

}  // namespace
}  // namespace tilesim::test
