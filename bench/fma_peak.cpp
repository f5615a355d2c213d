#include "bench/fma_peak.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/fma_peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

int64_t fma_chains(int64_t rounds, float factor, float* sink) {
  const hn::ScalableTag<float> tag;
  const auto multiplier = hn::Set(tag, factor);
  std::array<decltype(hn::Zero(tag)), 12> sums;
  // The chains start from different values, or the compiler would merge them into one.
  for (size_t chain = 0; chain < sums.size(); ++chain) sums[chain] = hn::Set(tag, static_cast<float>(chain));
  for (int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::MulAdd(multiplier, multiplier, sum);
  }
  for (const auto& sum : sums) *sink += hn::GetLane(sum);
  return rounds * static_cast<int64_t>(sums.size() * hn::Lanes(tag));
}

}  // namespace
}  // namespace tilesim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim {

HWY_EXPORT(fma_chains);

int64_t run_fma_chains(int64_t rounds, float factor, float* sink) {
  return HWY_DYNAMIC_DISPATCH(fma_chains)(rounds, factor, sink);
}

}  // namespace tilesim
#endif
