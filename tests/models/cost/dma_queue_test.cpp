#include "models/cost/dma_queue.hpp"

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

constexpr DramTraffic a_load{.read_bytes = 64, .runs = 1};
constexpr DramTraffic a_store{.written_bytes = 64, .runs = 1};

Architecture with_engines(int64_t engines) {
  Architecture arch;
  arch.tiles.dma_engines = engines;
  arch.dram.attachment = 1;
  arch.exchange.sync_cycles = 10;
  return arch;
}

int64_t after_100_cycles(int64_t request_cycle) { return request_cycle + 100; }

TEST(DmaQueue, AnEngineHasOneTransferInFlight) {
  const Architecture arch = with_engines(2);
  LinkQueue links;
  DmaQueue queue(arch, links);
  for (const int64_t end_cycle : {110, 110, 210, 210, 310}) {
    const DmaQueue::Completion completion = queue.start(0, a_load, {1, 5}, after_100_cycles);
    EXPECT_EQ(completion.cycle, end_cycle);
    EXPECT_EQ(completion.bound, Activity::memory);
  }
}

TEST(DmaQueue, EachDirectionOfThePortsTakesItsTransfersInTurn) {
  const Architecture arch = with_engines(4);
  LinkQueue links;
  DmaQueue queue(arch, links);
  EXPECT_EQ(queue.start(0, a_load, {200, 5}, after_100_cycles).cycle, 215);
  EXPECT_EQ(queue.start(0, a_store, {200, 5}, after_100_cycles).cycle, 215);
  const DmaQueue::Completion third = queue.start(0, a_load, {200, 5}, after_100_cycles);
  EXPECT_EQ(third.cycle, 415);
  EXPECT_EQ(third.bound, Activity::exchange);
}

TEST(DmaQueue, AFetchFromOtherTilesTakesBothPortsAndNoDram) {
  const Architecture arch = with_engines(4);
  LinkQueue links;
  DmaQueue queue(arch, links);
  EXPECT_EQ(queue.start(0, {}, {20, 5}, after_100_cycles).cycle, 35);
  EXPECT_EQ(queue.start(0, a_load, {200, 5}, after_100_cycles).cycle, 235);
  EXPECT_EQ(queue.start(0, a_store, {200, 5}, after_100_cycles).cycle, 235);
}

TEST(DmaQueue, TransfersDelayEachOtherOnlyOnTheLinksThatTheyShare) {
  const Architecture arch = with_engines(4);
  LinkQueue links;
  DmaQueue queue(arch, links);
  EXPECT_EQ(queue.start(0, a_load, {1, 5, {{3, 400}, {4, 50}}}, after_100_cycles).cycle, 415);
  EXPECT_EQ(queue.start(0, a_store, {1, 5, {{4, 200}, {5, 200}}}, after_100_cycles).cycle, 265);
  // An exchange gets half of link 3, and leaves its own 30 cycles for the next load to make up.
  EXPECT_EQ(links.run_exchange(100, {1, 5, {{3, 30}}}), 165);
  EXPECT_EQ(queue.start(200, a_load, {1, 5, {{3, 100}}}, after_100_cycles).cycle, 545);
}

}  // namespace
}  // namespace tilesim::test
