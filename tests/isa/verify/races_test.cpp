#include "isa/verify/races.hpp"

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

using testing::HasSubstr;

// These two move bytes 64 to 79 of tile 1.
const std::string load_line =
    "load live=0 tag=7 element_bytes=1 source=0 destination=64 axis=1>1,0@0>1@0*16\n";
const std::string store_line =
    "store live=0 tag=7 element_bytes=1 source=64 destination=0 axis=1>1,1@0>0@0*16\n";
const std::string wait_line = "wait tag=7\n";
const std::string no_race = "nothing was thrown";

std::string copy_line(int tile, int source, int destination) {
  return "copy tiles=" + std::to_string(tile) +
         " element_bytes=1 shape=[4] source=" + std::to_string(source) +
         "[1] destination=" + std::to_string(destination) + "[1]\n";
}

std::string race_in(const std::vector<Section>& sections) {
  return message_of<DeviceFault>([&] {
    RaceDetector races;
    for (const Section& section : sections) races.check(section);
  });
}

std::string race_in(const std::string& instructions) { return race_in({section_of(instructions)}); }

TEST(Races, ALoadClaimsItsBytesOnItsTilesUntilItsWait) {
  EXPECT_THAT(race_in(load_line + copy_line(1, 79, 0) + wait_line),
              HasSubstr("(copy, p.txt:4), tile 1: missing wait: byte 79 of SRAM is read"));
  EXPECT_THAT(race_in(load_line + copy_line(1, 0, 61) + wait_line), HasSubstr("byte 64 of SRAM is written"));
  EXPECT_EQ(
      race_in(load_line + copy_line(1, 80, 60) + copy_line(0, 64, 68) + wait_line + copy_line(1, 64, 68)),
      no_race);
}

TEST(Races, WhatIsBeingStoredMayBeReadButNotWritten) {
  EXPECT_EQ(race_in(store_line + copy_line(1, 64, 0) + wait_line), no_race);
  EXPECT_THAT(race_in(store_line + copy_line(1, 0, 76) + wait_line), HasSubstr("byte 76 of SRAM is written"));
}

TEST(Races, AnExchangeRacesToo) {
  EXPECT_THAT(
      race_in(load_line +
              "sync tiles=0-1\ntransfer live=0 element_bytes=1 source=70 destination=0 axis=0>0,1@0>0@0*1\n"),
      HasSubstr("byte 70 of SRAM is read"));
}

TEST(Races, EachTagHasOneTransferAndOneWait) {
  EXPECT_THAT(race_in(wait_line), HasSubstr("deadlock: no transfer with the tag 7"));
  EXPECT_THAT(race_in(load_line + wait_line + wait_line), HasSubstr("instruction 3"));
  EXPECT_THAT(race_in(store_line + store_line), HasSubstr("the tag 7 is still in use"));
}

TEST(Races, OnlyALoadOutlastsItsOperatorAndOnlyIntoAnotherOnTheTiles) {
  EXPECT_EQ(race_in({section_of(load_line), section_of(wait_line)}), no_race);
  EXPECT_THAT(race_in({section_of(load_line), section_of(copy_line(1, 64, 0))}),
              HasSubstr("byte 64 of SRAM is read"));
  EXPECT_THAT(race_in(store_line), HasSubstr("still in flight at the end of operator 'y'"));
  EXPECT_THAT(race_in({section_of(load_line), Section{Section::Kind::host, "z"}}),
              HasSubstr("at the start of"));
  EXPECT_THAT(race_in({section_of(load_line), Section{Section::Kind::store}}), HasSubstr("still in flight"));
}

}  // namespace
}  // namespace tilesim::test
