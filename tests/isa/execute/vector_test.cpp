#include <cmath>
#include <limits>

#include "tests/helpers/sram.hpp"

namespace tilesim::test {
namespace {

using namespace formats;
using testing::ElementsAre;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

TEST(Map, RoundsAfterEveryStepToThatStepsFormat) {
  Sram sram;
  sram.put(0, float32, {2048, 1});
  sram.run(
      "map tiles=0 shape=[2] source=float32:0[4] step=float16:add($0,1) step=float32:add(%0,0.5) "
      "destination=float64:8[8]");
  EXPECT_THAT(sram.get(8, float64, 2), ElementsAre(2048.5, 2.5));
}

TEST(Map, IntegersDivideTowardZeroAndSaturate) {
  Sram sram;
  sram.put(0, int64, {7, -7, 0x1p40});
  sram.run("map tiles=0 shape=[3] source=int64:0[8] step=int32:divide($0,2) destination=int32:32[4]");
  EXPECT_THAT(sram.get(32, int32, 3), ElementsAre(3, -3, 0x1p30 - 1));
}

TEST(Map, AConditionIsNotRoundedAndTheOtherBranchDoesNotLeak) {
  Sram sram;
  sram.put(0, float32, {0.25, 0});
  sram.put(8, float32, {nan, 5});
  sram.run(
      "map tiles=0 shape=[2] source=float32:0[4] source=float32:8[4] step=int8:select($0,3,$1) "
      "destination=int8:16[1]");
  EXPECT_THAT(sram.get(16, int8, 2), ElementsAre(3, 5));
}

TEST(Map, ClampsNanToTheLowerBound) {
  Sram sram;
  sram.put(0, float32, {-1, 0, 2, 3, nan});
  sram.run("map tiles=0 shape=[5] source=float32:0[4] step=float32:confine($0,0,2) destination=int8:32[1]");

  EXPECT_THAT(sram.get(32, int8, 5), ElementsAre(0, 0, 2, 2, 0));
}

TEST(Reduce, JoinsInOrderInTheDestinationsFormat) {
  Sram sram;
  sram.put(0, float32, {2048, 1, 1, 1, 1, 2048});
  sram.run(
      "fold tiles=0 function=add running=0 shape=[2] terms=[3] source=float32:0[12,4] "
      "destination=float16:32[2]\n"
      "fold tiles=0 function=maximum running=1 shape=[] terms=[3] source=float32:12[4] "
      "destination=int16:40[2]");
  EXPECT_THAT(sram.get(32, float16, 2), ElementsAre(2048, 2050));
  EXPECT_THAT(sram.get(40, int16, 3), ElementsAre(1, 1, 2048));
}

TEST(Reduce, JoinsEachLaneAndThenHalvesTheLanes) {
  Sram sram;
  sram.put(0, float16, {2048, 1, 1, 1, 1, 1});
  for (const int lanes : {1, 2, 3, 6}) {
    sram.run(
        "fold tiles=0 function=add running=0 shape=[] terms=[6] source=float16:0[2] destination=float16:" +
        std::to_string(32 + 2 * lanes) + "[] lanes=" + std::to_string(lanes));
  }
  // Above 2048, a 1 that comes alone is lost. Two lanes give 2048 + 3, and three give (2048 + 2) + 2.
  EXPECT_THAT(sram.get(34, float16, 3), ElementsAre(2048, 2052, 2052));
  EXPECT_THAT(sram.get(44, float16, 1), ElementsAre(2052));
}

TEST(Lookup, NoKeyLeavesTheTable) {
  Sram sram;
  sram.put(0, float32, {-5, 1, 9, nan, 20});
  sram.put(32, int16, {10, 20, 30});
  sram.run(
      "lookup tiles=0 search=0 entries=3 shape=[4] keys=float32:0[4] table=int16:32[2,0] destination=64[2]\n"
      "lookup tiles=0 search=1 entries=3 shape=[2] keys=float32:12[4] table=int16:32[2,0] destination=80[4]");
  EXPECT_THAT(sram.get(64, int16, 4), ElementsAre(10, 20, 30, 10));
  EXPECT_THAT(sram.get(80, int32, 2), ElementsAre(0, 1));
}

TEST(Transform, ScalesEachPositionAndAddsTheBiasLast) {
  Sram sram;
  sram.put(0, float16, {1, 2, 3, 4});
  sram.put(8, float32, {0.5});
  sram.run(
      "transform tiles=0 arithmetic=float16 outputs=1 inputs=2 coefficients=[1,-3] shape=[] "
      "source=float16:0[4,2] "
      "destination=float32:16[0,0] source_scales=[0,1,0,-1] destination_scales=[2] checked=1 headroom=3 "
      "bias=float32:8[]");
  EXPECT_THAT(sram.get(16, float32, 1), ElementsAre((1 - 3 * 4 - 3 * 3 + 9 * 2) * 4 + 0.5));
}

}  // namespace
}  // namespace tilesim::test
