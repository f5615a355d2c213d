// Small programs, with their cycles worked out by hand from the keys of `mini`. Each case needs its own
// process.
#include "models/machine/machine.hpp"

#include "models/arch/loader.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t barrier = 150;
constexpr int64_t latency = 110;

/// The small preset, with figures that keep the arithmetic below short.
Architecture round_metrics(Names settings = {}) {
  settings.insert(settings.end(),
                  {"tiles.dispatch_cycles=0", "exchange.sync_cycles=150", "exchange.message_cycles=2"});
  return load_architecture("mini", settings);
}

/// Takes 60 + bytes / 8 cycles, for a multiple of 48 bytes.
std::string fill(const std::string& tiles, int64_t bytes) {
  return "fill tiles=" + tiles + " element_bytes=1 shape=[" + std::to_string(bytes) +
         "] destination=8192[1]\n";
}

/// Takes 400 / 4 + 2 cycles on each port.
std::string send_400_bytes(int from, int to) {
  return "transfer live=0 element_bytes=1 source=0 destination=512 axis=1>1," + std::to_string(from) + "@0>" +
         std::to_string(to) + "@0*400\n";
}

std::string fp16_product(int block_inputs) {
  return "matrix tiles=1-2 input_format=float16 weight_format=float16 partials_format=float16 block_inputs=" +
         std::to_string(block_inputs) +
         " block_outputs=16 groups=1 batch=1 rows=1 columns=12 kernel_rows=1 kernel_columns=1 in_blocks=1 "
         "out_blocks=1 "
         "input=512[0,0,0,32,0,0] weights=1024[0,32,0,0] partials=2048[0,0,0,32] accumulate=0 log2_scale=0 "
         "checked=1\n";
}

TEST(Machine, ASuperstepTakesTheSumOfItsPhases) {
  Machine machine(round_metrics(), false);
  const SectionCounters counters = machine.run(section_of(
      fill("0", 480) + fill("5", 4800) + "sync tiles=0-15\n" + send_400_bytes(0, 1) + fp16_product(16)));
  const int64_t product = 77 + 33 + 25 + 512 / 8 + 6 * (19 + 8 + 2 * 4);
  EXPECT_THAT(counters.breakdown.cycles, ElementsAre(product, 60 + 600, latency + 102, barrier, 0, 0));
  EXPECT_EQ(counters.cycles, 660 + barrier + latency + 102 + product);
  EXPECT_EQ(counters.issued_macs, 2 * 12 * 16 * 16);
  EXPECT_EQ(counters.cycles_at_peak, 2.0 * 12 * 16 * 16 / (16 * 64));
  EXPECT_EQ(counters.computing_tiles, 2);
  // Tile 0 has two instructions and a descriptor, as has tile 1.
  EXPECT_EQ(machine.peak_tile_bytes(), 8192 + 4800 + 2 * 32 + 8 + 4096);
}

TEST(Machine, TilesDoNotWaitForOneAnotherBetweenBarriers) {
  Machine machine(round_metrics(), true);
  EXPECT_EQ(
      machine.run(section_of(fill("0", 4800) + fill("1", 480) + fill("0", 480) + fill("1", 4800))).cycles,
      660 + 120);
  EXPECT_EQ(machine.run(section_of("")).cycles, 0);
  EXPECT_EQ(machine.run(section_of("sync tiles=0-1\n" + fill("2", 4800))).cycles, 660);
}

TEST(Machine, GroupsOfTilesTakeTurnsOnTheExchange) {
  Machine machine(round_metrics(), false);
  const SectionCounters counters = machine.run(
      section_of("sync tiles=0-1\n" + send_400_bytes(0, 1) + "sync tiles=2-3\n" + send_400_bytes(2, 3)));
  EXPECT_EQ(counters.cycles, 2 * (barrier + latency + 102));
  EXPECT_EQ(counters.breakdown[Activity::exchange], latency + 102);
}

TEST(Machine, BytesTravelFromDramOverTheTilesAndBack) {
  Machine machine(round_metrics(), false);
  machine.resize_dram(8);
  machine.dram()[0] = std::byte{42};
  machine.run(section_of(
      "sync tiles=0-15\nload live=0 element_bytes=1 source=0 destination=7 axis=0>0,0@0>3@0*1\n"
      "sync tiles=0-15\ntransfer live=0 element_bytes=1 source=7 destination=9 axis=0>0,3@0>4@0*1,3@0>5@0*1\n"
      "sync tiles=0-15\nstore live=0 element_bytes=1 source=9 destination=1 "
      "axis=0>0,4@0>0@0*1,5@0>0@1*1,6@0>0@2*1\n"));
  EXPECT_THAT(machine.dram().first(4),
              ElementsAre(std::byte{42}, std::byte{42}, std::byte{42}, std::byte{0}));
}

struct LinkCase {
  const char* setting;
  int64_t cycles;
};

class HostLinkTime : public testing::TestWithParam<LinkCase> {};

TEST_P(HostLinkTime, IsThatOfItsSlowestPart) {
  const Architecture arch =
      round_metrics({"clock_mhz=1000", "host_link={gb_per_s: 2, latency_ns: 500}",
                     "dram={gb_per_s: 8, latency_ns: 30}", "host.gather_ns=7", GetParam().setting});
  Machine machine(arch, true);
  machine.resize_dram(4000);
  const Section load = section_of(
      "sync tiles=0-15\nload live=0 element_bytes=1 source=0 destination=0 "
      "axis=1>1,0@0>0@0*2000,0@2000>1@0*2000");
  EXPECT_EQ(machine.run(load).cycles, barrier + GetParam().cycles);
}

INSTANTIATE_TEST_SUITE_P(Machine, HostLinkTime,
                         testing::Values(LinkCase{"clock_mhz=1000", 14 + 500 + 2000},
                                         LinkCase{"clock_mhz=2000", 2 * (14 + 500 + 2000)},
                                         LinkCase{"dram.gb_per_s=1", 14 + 500 + 30 + 4000},
                                         LinkCase{"exchange.bytes_per_cycle=0.25", latency + 8000 + 2}),
                         [](const auto& tested) { return std::to_string(tested.index); });

TEST(Machine, ATransferFromATileOutsideTheBarrierIsADeadlock) {
  Machine machine(round_metrics(), false);
  EXPECT_THAT(message_of<DeviceFault>([&] {
                machine.run(section_of("sync tiles=0-3\n" + send_400_bytes(0, 1) + send_400_bytes(9, 2)));
              }),
              HasSubstr("instruction 3 (transfer, p.txt:5), tile 9: deadlock"));
}

TEST(Machine, AModeThatTheUnitLacksIsAFault) {
  Machine machine(round_metrics(), false);
  EXPECT_THAT(message_of<DeviceFault>([&] { machine.run(section_of(fp16_product(8))); }),
              HasSubstr("tile 1: illegal instruction"));
}

TEST(Machine, CodeMustFitBesideTheData) {
  Machine machine(round_metrics({"tiles.sram_kib=16"}), false);
  machine.run(section_of(fill("0", 4096 - 32)));
  EXPECT_THAT(message_of<DoesNotFit>([&] { machine.run(section_of(fill("0", 8))); }),
              HasSubstr("needs 16416 bytes and has 16384"));
}

}  // namespace
}  // namespace tilesim::test
