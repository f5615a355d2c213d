#include "models/tile/engine.hpp"

#include "models/memory/clock.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

/// Its instructions are their own cycle counts.
class CountingEngine : public Engine {
 public:
  CountingEngine(const RunningSection& running, Activity activity)
      : Engine(running, activity, 0), own_activity_(activity) {}

  void submit(std::initializer_list<QueueEntry> entries) {
    for (const QueueEntry& entry : entries) push(entry);
    start();
  }

 private:
  bool run(uint32_t cycles) override {
    spend(own_activity_, cycles, "work");
    return true;
  }

  Activity own_activity_;
};

class TwoEngines : public testing::Test {
 protected:
  using enum QueueEntry::Kind;

  RunningSection running;
  CountingEngine compute{running, Activity::compute};
  CountingEngine dma{running, Activity::memory};
  Event loaded;
};

TEST_F(TwoEngines, WorkSideBySideUnlessOneWaits) {
  compute.submit({{run, 30}, {run, 40}});
  dma.submit({{run, 50}});
  sc_core::sc_start();
  EXPECT_EQ(current_cycle(), 70);
}

TEST_F(TwoEngines, ALateEventPutsItsSignallerOnTheCriticalPath) {
  compute.submit({{run, 30}, {wait, 0, &loaded}, {run, 5}});
  dma.submit({{run, 50}, {signal, 0, &loaded}});
  sc_core::sc_start();
  EXPECT_EQ(current_cycle(), 55);
  EXPECT_EQ(compute.path().cycles, (std::array<int64_t, 6>{5, 0, 0, 0, 50, 0}));
}

TEST_F(TwoEngines, AnEarlyEventCostsNoTime) {
  compute.submit({{run, 80}, {wait, 0, &loaded}, {run, 5}});
  dma.submit({{run, 50}, {signal, 0, &loaded}});
  sc_core::sc_start();
  EXPECT_EQ(current_cycle(), 85);
  EXPECT_EQ(compute.path().total(), 85);
}

TEST_F(TwoEngines, AMissingSignalLeavesTheWaiterUnfinished) {
  loaded.missing_signals = 2;
  compute.submit({{wait, 7, &loaded}, {run, 5}});
  dma.submit({{signal, 0, &loaded}});
  sc_core::sc_start();
  EXPECT_EQ(compute.unfinished_instruction(), 7);
  EXPECT_EQ(dma.unfinished_instruction(), std::nullopt);
}

}  // namespace
}  // namespace tilesim::test
