#include "isa/verify/verifier.hpp"

#include <set>

#include "tests/helpers/matchers.hpp"
#include "tests/helpers/random_transfer.hpp"

namespace tilesim::test {
namespace {

using testing::HasSubstr;

constexpr MemoryLimits limits{16, 1024, 64};

std::string fault(const Section& section) {
  return message_of<DeviceFault>([&] { verify(section, limits); });
}

std::string fault(const std::string& instructions) { return fault(section_of(instructions)); }

TEST(Verifier, BoundsHoldToTheLastByte) {
  EXPECT_EQ(verify(section_of("fill tiles=15 element_bytes=2 shape=[4] destination=1016[2]"), limits), 1024);
  EXPECT_EQ(fault("sync tiles=0\nfill tiles=7-9 element_bytes=2 shape=[4] destination=1018[2]"),
            "operator 'y', instruction 2 (fill, p.txt:4), tile 7: out-of-bounds access: the destination "
            "reaches byte 1025, and SRAM has bytes 0 to 1023");
  EXPECT_THAT(fault("copy tiles=0 element_bytes=1 shape=[3] source=1[-1] destination=8[1]"),
              HasSubstr("the source reaches byte -1"));
  EXPECT_THAT(fault("sync tiles=0-16"), HasSubstr("tile 16: out-of-bounds access: the tiles are 0 to 15"));
  EXPECT_THAT(fault("fill tiles=0 element_bytes=1 shape=[281474976710656] destination=0[281474976710656]"),
              HasSubstr("too large"));
}

TEST(Verifier, AnIndexedLoadMustHaveRoomForAnyIndex) {
  const auto load = [](const std::string& rest) {
    return "sync tiles=0\nload live=0 element_bytes=4 source=0 destination=0 axis=0>4,0@0>0@0*2 "
           "entry_bytes=4 " +
           rest;
  };
  EXPECT_EQ(verify(section_of(load("entries=16 indices=8")), limits), 16);
  EXPECT_THAT(fault(load("entries=17 indices=8")), HasSubstr("DRAM has bytes 0 to 63"));
  EXPECT_THAT(fault(load("entries=16 indices=4")), HasSubstr("overlaps its indices"));
  EXPECT_THAT(fault(load("entries=16 indices=1020")), HasSubstr("reaches byte 1027"));
}

TEST(Verifier, NamesTheTileThatATransferOverruns) {
  EXPECT_THAT(fault("sync tiles=0-15\ntransfer live=0 element_bytes=1 source=0 destination=1000 "
                    "axis=1>1,0@0>3@0*24,0@0>5@0*25"),
              HasSubstr("instruction 2 (transfer, p.txt:4), tile 5: out-of-bounds access: the destination "
                        "reaches byte 1024"));
  EXPECT_THAT(fault("sync tiles=0\nload live=0 element_bytes=4 source=64 destination=0"),
              HasSubstr("DRAM has bytes 0 to 63"));
}

TEST(Verifier, OperandsMustBeAligned) {
  EXPECT_THAT(fault("fill tiles=0 element_bytes=4 shape=[2] destination=0[6]"), HasSubstr("multiples of 4"));
  EXPECT_THAT(fault("sync tiles=0\ntransfer live=0 element_bytes=2 source=1 destination=8"),
              HasSubstr("misaligned"));
  EXPECT_THAT(fault("matrix tiles=0 input_format=float16 weight_format=float16 partials_format=float16 "
                    "block_inputs=16 block_outputs=16 "
                    "groups=1 batch=1 rows=1 columns=1 kernel_rows=1 kernel_columns=1 in_blocks=1 "
                    "out_blocks=1 input=4[0,0,0,0,0,0] "
                    "weights=64[0,32,0,0] partials=768[0,0,0,0] accumulate=0 log2_scale=0 checked=1"),
              HasSubstr("of the input must be multiples of 8"));
}

TEST(Verifier, OverlapIsExactForInterleavedOperands) {
  EXPECT_EQ(verify(section_of("copy tiles=0 element_bytes=1 shape=[8] source=0[2] destination=1[2]"), limits),
            16);
  EXPECT_EQ(verify(section_of("fill tiles=0 element_bytes=1 shape=[3,3] destination=0[3,4]"), limits), 15);
  EXPECT_THAT(fault("fill tiles=0 element_bytes=1 shape=[3,3] destination=0[2,4]"),
              HasSubstr("byte 4 of SRAM is written twice"));
  EXPECT_THAT(fault("copy tiles=0 element_bytes=1 shape=[8] source=0[1] destination=7[1]"),
              HasSubstr("byte 7 of SRAM is both read and written"));
}

TEST(Verifier, ATransferNeedsASync) {
  EXPECT_THAT(fault("transfer live=0 element_bytes=1 source=0 destination=8 axis=0>0,0@0>4@0*1"),
              HasSubstr("tile 4: deadlock"));
}

bool clashes(const std::vector<TransferDescriptor>& descriptors) {
  std::set<Place> written;
  std::vector<Place> read;
  bool clash = false;
  for (const TransferDescriptor& descriptor : descriptors) {
    for (const Piece& element : elements_of(descriptor)) {
      for (int64_t byte = 0; byte < descriptor.element_bytes; ++byte) {
        clash =
            !written.insert({element.destination.tile, element.destination.offset + byte}).second || clash;
        read.push_back({element.source.tile, element.source.offset + byte});
      }
    }
  }
  return clash ||
         std::any_of(read.begin(), read.end(), [&](const Place& place) { return written.contains(place); });
}

TEST(Verifier, FindsExactlyTheExchangesThatClash) {
  Random random(6);
  int clashing = 0;
  constexpr int trials = 1500;
  for (int trial = 0; trial < trials; ++trial) {
    const std::vector descriptors{random_descriptor(random, 0, 2 * random.between(0, 100)),
                                  random_descriptor(random, 0, 2 * random.between(0, 200))};
    const Section section{.instructions = {{Sync(), all_tiles(16)},
                                           {Transfer{.descriptor = descriptors[0]}},
                                           {Transfer{.descriptor = descriptors[1]}}}};
    const bool found = fault(section).find("overlapping") != std::string::npos;
    ASSERT_EQ(found, clashes(descriptors)) << to_text(section);
    clashing += found ? 1 : 0;
  }
  EXPECT_GT(clashing, trials / 10);
  EXPECT_LT(clashing, trials * 9 / 10);
}

}  // namespace
}  // namespace tilesim::test
