// Through the shared library alone. Each case needs its own process, because the library keeps its machine.
#include <gmock/gmock.h>
#include <tilesim_vanilla.h>

#include <cstdlib>
#include <random>
#include <thread>
#include <vector>

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Sizes {
  int oc;
  int iw;
  int ih;
  int ic;
  int kh;
  int kw;
};

template <class Sum, class Element>
std::vector<Sum> by_definition(const std::vector<Element>& image, const std::vector<Element>& kernel,
                               const Sizes& sizes) {
  const auto [oc, iw, ih, ic, kh, kw] = sizes;
  std::vector<Sum> result(oc * ih * iw);
  for (int output = 0; output < oc * ih * iw; ++output) {
    for (int term = 0; term < ic * kh * kw; ++term) {
      const int y = output / iw % ih + term / kw % kh - kh / 2;
      const int x = output % iw + term % kw - kw / 2;
      const bool is_inside = y >= 0 && y < ih && x >= 0 && x < iw;
      const Element input = is_inside ? image[(term / (kh * kw) * ih + y) * iw + x] : 0;
      result[output] += input * kernel[output / (ih * iw) * ic * kh * kw + term];
    }
  }
  return result;
}

template <class Sum, class Element>
void expect_the_definition(int (*function)(Element*, Element*, Sum*, int, int, int, int, int, int),
                           unsigned seed) {
  std::mt19937 random(seed);
  const auto up_to = [&](int highest) { return std::uniform_int_distribution(1, highest)(random); };
  const auto values = [&](int count) {
    std::vector<Element> elements(count);
    for (Element& element : elements) {
      element = static_cast<Element>(std::uniform_real_distribution(-128.9, 127.9)(random));
    }
    return elements;
  };
  const Sizes sizes{up_to(20), up_to(30), up_to(12), up_to(20), up_to(5), up_to(5)};
  const auto [oc, iw, ih, ic, kh, kw] = sizes;
  std::vector<Element> image = values(ic * ih * iw);
  std::vector<Element> kernel = values(oc * ic * kh * kw);
  std::vector<Sum> result(oc * ih * iw, 7);
  ASSERT_EQ(function(image.data(), kernel.data(), result.data(), oc, iw, ih, ic, kh, kw), 0);
  EXPECT_EQ(result, by_definition<Sum>(image, kernel, sizes)) << "seed " << seed;
}

class CApi : public testing::Test {
 protected:
  static void choose(const char* arch) { setenv("TILESIM_ARCH", arch, 1); }  // NOLINT(concurrency-mt-unsafe)

  int small_call() {
    return my_ai_hw_conv2dnchw(image.data(), kernel.data(), result.data(), 1, 3, 2, 1, 2, 2);
  }

  std::vector<float> image{1, 2, 3, 4, 5, 6};
  std::vector<float> kernel{1, 2, 3, 4};
  std::vector<float> result = std::vector<float>(6, -1);
};

TEST_F(CApi, AnEvenKernelReachesFurtherBefore) {
  ASSERT_EQ(small_call(), 0);
  EXPECT_THAT(result, ElementsAre(4, 11, 18, 18, 37, 47));
}

TEST_F(CApi, ManyCallsFromTwoThreadsEqualTheDefinitionBitForBit) {
  std::thread other([] {
    for (unsigned seed = 0; seed < 15; ++seed) expect_the_definition(my_ai_hw_conv2dnchw_int8, seed);
  });
  for (unsigned seed = 0; seed < 15; ++seed) expect_the_definition(my_ai_hw_conv2dnchw, seed);
  other.join();
}

TEST_F(CApi, CyclesAddUpOnTheChosenArchitecture) {
  choose("systolic");
  EXPECT_EQ(tilesim_vanilla_cycles(), 0);
  // The host; three steps; loads of a beat each; one fold; a store of a beat. A beat takes DRAM 2 cycles.
  constexpr int64_t cycles = 50 + 41 * 4 + 3 * 4 + (2 + 2 + 60) + (2 * 32 + 32 + 6 - 2) + (2 + 60);
  for (const int64_t calls : {1, 2}) {
    ASSERT_EQ(small_call(), 0);
    EXPECT_EQ(tilesim_vanilla_cycles(), calls * cycles);
  }
}

TEST_F(CApi, BadArgumentsReturnMinusOneAndChangeNothing) {
  constexpr int huge = std::numeric_limits<int>::max();
  EXPECT_EQ(my_ai_hw_conv2dnchw(nullptr, kernel.data(), result.data(), 1, 3, 2, 1, 2, 2), -1);
  EXPECT_EQ(my_ai_hw_conv2dnchw_int8(nullptr, nullptr, nullptr, 1, 1, 1, 1, 1, 1), -1);
  for (const auto [oc, iw, ih, ic, kh, kw] :
       {Sizes{0, 3, 2, 1, 2, 2}, {1, 3, 2, 1, 2, -2}, {huge, huge, huge, huge, huge, huge}}) {
    EXPECT_EQ(my_ai_hw_conv2dnchw(image.data(), kernel.data(), result.data(), oc, iw, ih, ic, kh, kw), -1);
  }
  EXPECT_THAT(result, testing::Each(-1));
  EXPECT_EQ(tilesim_vanilla_cycles(), 0);
  EXPECT_EQ(small_call(), 0);
}

TEST_F(CApi, AnArchitectureThatCannotServeIsNamedAndMayBeReplaced) {
  for (const auto& [arch, cause] :
       {std::pair{"no-such-chip", "no-such-chip"}, {"mini", "mini has no array"}}) {
    choose(arch);
    testing::internal::CaptureStderr();
    EXPECT_EQ(small_call(), -1);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(cause));
  }
  choose("hybrid");
  EXPECT_EQ(small_call(), 0);
}

}  // namespace
