#include "isa/numerics/histogram.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "isa/numerics/rounding.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

constexpr int bin_bits = 7;
constexpr size_t bins_per_binade = 1 << bin_bits;

}  // namespace

void MagnitudeHistogram::add(std::span<const double> values) {
  const Format& wide = formats::float64;
  std::array<Bin*, 2048> by_field{};
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    ++count_;
    const double magnitude = std::abs(value);
    const uint64_t top = std::bit_cast<uint64_t>(magnitude) >> (wide.fraction_bits - bin_bits);
    const auto field = static_cast<int>(top >> bin_bits);
    // A value that is subnormal even in float64 counts as zero.
    if (field == 0) {
      ++zeros_;
      continue;
    }
    Bin*& bins = by_field[field];
    if (bins == nullptr) bins = binades_.try_emplace(field - wide.bias, bins_per_binade).first->second.data();
    ++bins[top % bins_per_binade].count;
    bins[top % bins_per_binade].sum += magnitude;
    largest_ = std::max(largest_, magnitude);
  }
}

std::map<int, int64_t> MagnitudeHistogram::counts() const {
  std::map<int, int64_t> counts;
  for (const auto& [exponent, bins] : binades_) {
    for (const Bin& bin : bins) counts[exponent] += bin.count;
  }
  return counts;
}

double MagnitudeHistogram::percentile(double percent) const {
  int64_t below = zeros_;
  for (const auto& [exponent, bins] : binades_) {
    for (const Bin& bin : bins) {
      below += bin.count;
      if (bin.count == 0 || real(below) < real(count_) * percent / 100) continue;
      return below == count_ ? largest_ : bin.sum / real(bin.count);
    }
  }
  return largest_;
}

double MagnitudeHistogram::squared_error(const Format& format, int log2_scale) const {
  double error = 0;
  for (const auto& [exponent, bins] : binades_) {
    for (const Bin& bin : bins) {
      if (bin.count == 0) continue;
      const double mean = bin.sum / real(bin.count);
      const uint64_t code = encode(format, mean, {.log2_scale = log2_scale, .overflow = Overflow::saturate});
      const double difference = (std::ldexp(decode(format, code), -log2_scale) - mean) / largest_;
      error += real(bin.count) * difference * difference;
    }
  }
  return error;
}

int MagnitudeHistogram::least_error_log2_scale(const Format& format) const {
  if (largest_ == 0) return 0;
  // Clipping more binades than this would pay only with 2^32 values for each one that is clipped.
  constexpr int furthest_clipping = 16;
  const int fitting = fitting_log2_scale(largest_, format);
  std::pair best{squared_error(format, fitting), fitting};
  for (int scale = fitting + 1; scale <= fitting + furthest_clipping; ++scale) {
    best = std::min(best, {squared_error(format, scale), scale});
  }
  return best.second;
}

}  // namespace tilesim
