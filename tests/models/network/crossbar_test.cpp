#include <algorithm>
#include <numeric>

#include "models/arch/loader.hpp"
#include "models/network/network.hpp"
#include "tests/helpers/matchers.hpp"
#include "tests/helpers/random_transfer.hpp"

namespace tilesim::test {
namespace {

/// Without latency, and so only the busiest port.
int64_t port_cycles(const std::string& transfers) {
  const Section section = section_of("sync tiles=0-15\n" + transfers);
  const Architecture arch =
      load_architecture("mini", {"exchange={latency_cycles: 0, message_cycles: 2, run_gap_cycles: 1}"});
  return network_of(arch)->cost(transfers_after(section.instructions, 0)).cycles();
}

std::string bytes_moved(const std::string& axes) {
  return "transfer live=0 element_bytes=1 source=0 destination=4096 " + axes + "\n";
}

TEST(ExchangeCost, AMulticastIsSentOnce) {
  const int64_t one_message = 400 / 4 + 2;
  EXPECT_EQ(port_cycles(bytes_moved("axis=1>1,0@0>1@0*400,0@0>2@0*400,0@0>3@0*400")), one_message);
  EXPECT_EQ(port_cycles(bytes_moved("axis=1>1,0@0>1@0*400,0@400>2@0*400,0@800>3@0*400")), 3 * one_message);
}

TEST(ExchangeCost, APortServesOneMessageAtATimeAndATileHasTwo) {
  const std::string one_to_zero = bytes_moved("axis=1>1,1@0>0@0*400");
  EXPECT_EQ(port_cycles(one_to_zero + bytes_moved("axis=1>1,2@0>0@400*200")), 102 + 52);
  EXPECT_EQ(port_cycles(one_to_zero + bytes_moved("axis=1>1,0@0>1@0*400")), 102);
}

TEST(ExchangeCost, RunsAreWholeWordsAndMergeWhenContiguous) {
  EXPECT_EQ(port_cycles(bytes_moved("axis=16>9,0@0>1@0*10 axis=1>1,0@0>0@0*9")), 10 * 3 + 9 + 2);
  EXPECT_EQ(port_cycles(bytes_moved("axis=9>9,0@0>1@0*10 axis=1>1,0@0>0@0*9")), 23 + 2);
  EXPECT_EQ(port_cycles(bytes_moved("axis=1>32,0@0>1@0*10")), 10 + 9 + 2)
      << "scattered bytes take a word and a gap each";
}

TEST(ExchangeCost, TwoTilesOnABusReceiveTheSameDataTwiceAsFast) {
  const auto from_four_tiles = [](const std::string& receivers) {
    return port_cycles(
        bytes_moved(receivers + " axis=1>1,8@0>0@0*400,9@0>0@400*400,10@0>0@800*400,11@0>0@1200*400"));
  };
  EXPECT_EQ(from_four_tiles("axis=0>0,0@0>2@0*1,0@0>3@0*1"), 4 * 52);
  EXPECT_EQ(from_four_tiles("axis=0>0,0@0>1@0*1,0@0>2@0*1"), 4 * 102) << "neighbours, but on two buses";
  EXPECT_EQ(from_four_tiles("axis=0>0,0@0>2@0*1,0@400>3@0*1"), 4 * 102) << "on one bus, but with other data";
}

TEST(ExchangeCost, EqualsACountOfEveryElement) {
  // A byte a cycle and no overheads, so that a receiver's cycles are its bytes.
  const Architecture arch = load_architecture(
      "mini", {"exchange={bytes_per_cycle: 1, word_bytes: 1, run_gap_cycles: 0, pairs_share_a_bus: false, "
               "message_cycles: 0, latency_cycles: 0}"});
  Random random(7);
  for (int trial = 0; trial < 500; ++trial) {
    const Transfer transfer{Transfer::Route::from_dram, random_descriptor(random, 0, 0)};
    std::vector<int64_t> received(arch.tiles.count);
    for (const Piece& element : elements_of(transfer.descriptor)) {
      received[element.destination.tile] += transfer.descriptor.element_bytes;
    }
    const ExchangeCost cost = network_of(arch)->cost(std::vector{&transfer});
    ASSERT_EQ(cost.cycles(), *std::max_element(received.begin(), received.end())) << trial;
    ASSERT_EQ(std::accumulate(cost.descriptors.begin(), cost.descriptors.end(), int64_t{0}),
              message_count(transfer.descriptor));
  }
}

}  // namespace
}  // namespace tilesim::test
