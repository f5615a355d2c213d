#include "workloads/kernels/allocator.hpp"

#include <set>

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

TEST(Allocator, ReusesWhatIsDead) {
  const std::vector<Allocation> chain{{100, -1, 0}, {80, 0, 1}, {90, 1, 2}, {8, -1, 2}};
  EXPECT_THAT(assign_addresses(chain), testing::ElementsAre(8, 108, 8, 0));
}

TEST(Allocator, ClosesTheGapThatLargestFirstWouldLeave) {
  // Both large buffers would go to address 0, and the two others, which meet, above them: 4 + 3 + 3 bytes.
  const std::vector<Allocation> chain{{4, 0, 1}, {3, 1, 2}, {3, 2, 3}, {4, 3, 4}};
  EXPECT_EQ(top_of(chain, assign_addresses(chain)), 7);
}

TEST(Allocator, GivesTheAddressesOfANaiveFirstFit) {
  Random random(9);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Allocation> buffers(40);
    std::vector<int64_t> wanted;
    for (Allocation& buffer : buffers) {
      buffer = {random.between(1, 9), random.between(-1, 30)};
      buffer.last_use = buffer.first_use + random.between(0, trial % 30);
      int64_t address = 0;
      for (size_t other = 0; other < wanted.size();) {
        const Allocation& placed = buffers[other];
        const bool clashes = placed.first_use <= buffer.last_use && buffer.first_use <= placed.last_use &&
                             wanted[other] < address + buffer.bytes && address < wanted[other] + placed.bytes;
        address += clashes ? 1 : 0;
        other = clashes ? 0 : other + 1;
      }
      wanted.push_back(address);
    }
    ASSERT_EQ(assign_in_order(buffers, first_axes(buffers.size())), wanted) << trial;
  }
}

TEST(Allocator, NeverOverlapsBuffersThatLiveTogether) {
  Random random(8);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Allocation> buffers(12);
    for (Allocation& buffer : buffers) {
      buffer = {random.between(0, 9), random.between(0, 7)};
      buffer.last_use = random.between(buffer.first_use, 7);
    }
    const std::vector<int64_t> addresses = assign_addresses(buffers);
    std::set<std::pair<int64_t, int64_t>> taken;
    for (size_t i = 0; i < buffers.size(); ++i) {
      for (int64_t time = buffers[i].first_use; time <= buffers[i].last_use; ++time) {
        for (int64_t byte = 0; byte < buffers[i].bytes; ++byte) {
          ASSERT_TRUE(taken.emplace(time, addresses[i] + byte).second) << trial;
        }
      }
    }
  }
}

}  // namespace
}  // namespace tilesim::test
