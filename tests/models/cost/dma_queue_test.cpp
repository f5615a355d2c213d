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
  arch.exchange.latency_cycles = 5;
  return arch;
}

int64_t after_100_cycles(int64_t request_cycle) { return request_cycle + 100; }

TEST(DmaQueue, AnEngineHasOneTransferInFlight) {
  const Architecture arch = with_engines(2);
  DmaQueue queue(arch);
  for (const int64_t end_cycle : {110, 110, 210, 210, 310}) {
    const DmaQueue::Completion completion = queue.start(0, a_load, 6, after_100_cycles);
    EXPECT_EQ(completion.cycle, end_cycle);
    EXPECT_EQ(completion.bound, Activity::memory);
  }
}

TEST(DmaQueue, EachDirectionOfThePortsTakesItsTransfersInTurn) {
  const Architecture arch = with_engines(4);
  DmaQueue queue(arch);
  EXPECT_EQ(queue.start(0, a_load, 205, after_100_cycles).cycle, 215);
  EXPECT_EQ(queue.start(0, a_store, 205, after_100_cycles).cycle, 215);
  const DmaQueue::Completion third = queue.start(0, a_load, 205, after_100_cycles);
  EXPECT_EQ(third.cycle, 415);
  EXPECT_EQ(third.bound, Activity::exchange);
}

}  // namespace
}  // namespace tilesim::test
