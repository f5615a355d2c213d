#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "isa/numerics/simd/panel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/numerics/simd/panel_grouped.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A double holds any product exactly, and any sum of aligned terms but the widest.
using Doubles = hn::CappedTag<double, HWY_HAVE_FLOAT64 ? panel_width : 1>;
using Bits = hn::RebindToSigned<Doubles>;
using Vector = hn::Vec<Doubles>;

constexpr int64_t lanes = hn::MaxLanes(Doubles());
/// This many vectors are summed side by side, to hide the latency of an addition.
constexpr int64_t width = std::min<int64_t>(4, panel_width / lanes);
using Row = std::array<Vector, width>;

constexpr uint64_t exponent_mask = 0x7ff0000000000000;

HWY_INLINE Vector all(double value) { return hn::Set(Doubles(), value); }
HWY_INLINE Vector load(const double* values, int64_t vector) {
  return hn::LoadU(Doubles(), values + vector * lanes);
}

/// Returns the power of two of the leading bit, but at least `lowest`.
HWY_INLINE Vector binade_of(Vector value, double lowest) {
  return hn::Max(hn::And(value, all(std::bit_cast<double>(exponent_mask))), all(lowest));
}

HWY_INLINE Vector powers_of_two(const int16_t* exponents) {
  const hn::Rebind<int32_t, Doubles> ints;
  const auto wide =
      hn::PromoteTo(Bits(), hn::PromoteTo(ints, hn::LoadU(hn::Rebind<int16_t, Doubles>(), exponents)));
  return hn::BitCast(Doubles(), hn::ShiftLeft<52>(hn::Add(wide, hn::Set(Bits(), 1023))));
}

HWY_INLINE Vector reciprocal(Vector power_of_two) {
  return hn::BitCast(Doubles(),
                     hn::Sub(hn::Set(Bits(), 0x7fe0000000000000), hn::BitCast(Bits(), power_of_two)));
}

/// Adds `term` to `sum`, and returns the rounding error of that addition.
HWY_INLINE Vector add_with_error(Vector& sum, Vector term) {
  const Vector before = sum;
  sum = hn::Add(sum, term);
  const Vector term_part = hn::Sub(sum, before);
  return hn::Add(hn::Sub(before, hn::Sub(sum, term_part)), hn::Sub(term, term_part));
}

/// Returns sum + term, rounded to odd as in ExactSum::rounded_to_odd().
HWY_INLINE Vector sum_to_odd(Vector sum, Vector term) {
  const Vector error = add_with_error(sum, term);
  const auto bits = hn::BitCast(Bits(), sum);
  const auto toward_zero = hn::Add(bits, hn::BroadcastSignBit(hn::Xor(bits, hn::BitCast(Bits(), error))));
  return hn::IfThenElse(hn::Eq(error, all(0)), sum,
                        hn::BitCast(Doubles(), hn::Or(toward_zero, hn::Set(Bits(), 1))));
}

HWY_INLINE Vector whole_number(Vector value, Rounding rounding) {
  if (rounding == Rounding::nearest_even) return hn::Round(value);
  if (rounding == Rounding::up) return hn::Ceil(value);
  if (rounding == Rounding::down) return hn::Floor(value);
  const Vector below = hn::Trunc(value);
  if (rounding == Rounding::toward_zero) return below;
  const auto grows = hn::Ge(hn::Abs(hn::Sub(value, below)), all(0.5));
  return hn::IfThenElse(grows, hn::Add(below, hn::CopySign(all(1), value)), below);
}

struct Rounder {
  double lowest_normal;
  double last_place;  ///< This is the unit in the last place of a number from 1 to 2.
  double largest;
  Rounding rounding;

  explicit Rounder(const Format& format, Rounding mode = Rounding::nearest_even)
      : lowest_normal(std::ldexp(1.0, format.lowest_normal_exponent())),
        last_place(std::ldexp(1.0, -format.fraction_bits)),
        largest(largest_value(format)),
        rounding(mode) {}

  /// Sets bits in `doubt` where the result is not finite.
  HWY_INLINE Vector operator()(Vector value, Vector& doubt) const {
    const Vector quantum = hn::Mul(binade_of(value, lowest_normal), all(last_place));
    const Vector rounded = hn::Mul(whole_number(hn::Mul(value, reciprocal(quantum)), rounding), quantum);
    doubt = hn::Or(doubt, hn::IfThenZeroElse(hn::Le(hn::Abs(rounded), all(largest)), all(1)));
    return hn::CopySign(rounded, value);
  }
};

/// This exponent is below that of any nonzero product.
constexpr int16_t no_exponent = -400;

/// Holds decoded values, each with the exponent that it counts as having for alignment.
struct DecodedOperand {
  std::vector<double> values;
  std::vector<int16_t> exponents;

  void assign(std::span<const float> floats, const Format& format) {
    values.assign(floats.begin(), floats.end());
    exponents.resize(floats.size());
    const int lowest = lowest_operand_exponent(format);
    std::transform(floats.begin(), floats.end(), exponents.begin(), [lowest](float value) {
      const int32_t magnitude = std::bit_cast<int32_t>(value) & 0x7fffffff;
      return static_cast<int16_t>(magnitude == 0 ? 2 * no_exponent
                                                 : std::max((magnitude >> 23) - 127, lowest));
    });
  }
};

/// The kernel takes exact products, and a running sum that has subnormals and a negative zero.
bool has_simd_kernel(const MacRecord& mac, const Format& partials) {
  const Format sum = mac.running_sum(partials);
  return !mac.rounds_before_summing() && sum.has_subnormals && sum.has_negative_zero() &&
         sum.fraction_bits > 0;
}

/// Sums in doubles. The rare sums that are not finite, or that two doubles cannot hold, go to accumulate().
class GroupedProduct {
 public:
  GroupedProduct(const MacRecord& mac, const PanelProduct& product)
      : mac_(mac),
        product_(product),
        depth_(std::ssize(product.block_offsets) * product.formats.block_depth),
        to_sum_(mac.running_sum(*product.formats.partials), mac.rounding),
        to_float32_(formats::float32),
        to_partials_(*product.formats.partials),
        alignment_(std::ldexp(1.0, -mac.alignment_bits.value_or(0))),
        is_vectorised_(has_simd_kernel(mac, *product.formats.partials)),
        gathered_(depth_) {
    std::copy_n(product.scales, panel_width, scales_.begin());
    weights_.assign({product.weights, static_cast<size_t>(depth_ * panel_width)}, *product.formats.weights);
    for (int64_t channel = 0; mac.is_chained() && channel < panel_width; ++channel) {
      const int log2_scale = std::ilogb(scales_[channel]);
      for (int64_t i = channel; log2_scale != 0 && i < depth_ * panel_width; i += panel_width) {
        weights_.values[i] *= scales_[channel];
        weights_.exponents[i] = static_cast<int16_t>(weights_.exponents[i] + log2_scale);
      }
    }
  }

  template <bool aligns, bool compensates>
  void run() {
    const int64_t block_depth = product_.formats.block_depth;
    float* partials = product_.partials;
    for (const int64_t position : product_.position_offsets) {
      float* next = gathered_.data();
      for (const int64_t block : product_.block_offsets) {
        next = std::copy_n(product_.inputs + position + block, block_depth, next);
      }
      inputs_.assign(gathered_, *product_.formats.inputs);
      for (int64_t channel = 0; channel < panel_width; channel += width * lanes) {
        if (!is_vectorised_ || !try_channels<aligns, compensates>(channel, partials + channel)) {
          use_definition(channel, partials + channel);
        }
      }
      partials += product_.partials_stride;
    }
  }

 private:
  struct Group {
    int64_t channel;
    int64_t begin;
    int64_t end;
  };

  /// Returns, for each sum, the last place that its terms keep after alignment.
  HWY_INLINE Row last_places(const Group& group, const Row& sums) const {
    const hn::CappedTag<int16_t, width * lanes> shorts;
    std::array<int16_t, width * lanes> tops;
    for (size_t lane = 0; lane < tops.size(); lane += hn::MaxLanes(shorts)) {
      auto top = hn::Set(shorts, no_exponent);
      const int16_t* weights = &weights_.exponents[group.channel + lane];
#pragma GCC unroll 4
      for (int64_t k = group.begin; k < group.end; ++k) {
        top = hn::Max(top, hn::Add(hn::Set(shorts, inputs_.exponents[k]),
                                   hn::LoadU(shorts, weights + k * panel_width)));
      }
      hn::StoreU(top, shorts, &tops[lane]);
    }
    Row places;
    for (int64_t i = 0; i < width; ++i) {
      const Vector of_sum =
          hn::IfThenZeroElse(hn::Eq(sums[i], all(0)), binade_of(sums[i], to_sum_.lowest_normal));
      places[i] = hn::Mul(hn::Max(of_sum, powers_of_two(&tops[i * lanes])), all(alignment_));
    }
    return places;
  }

  /// Returns the zero that the group's terms give if they cancel.
  HWY_INLINE Vector zero_for(const Group& group, int64_t vector, Vector signs) const {
    for (int64_t k = group.begin; k < group.end; ++k) {
      const Vector sign =
          hn::Xor(all(inputs_.values[k]), load(&weights_.values[k * panel_width + group.channel], vector));
      signs = mac_.rounding == Rounding::down ? hn::Or(signs, sign) : hn::And(signs, sign);
    }
    return hn::And(signs, all(-0.0));
  }

  /// Aligned terms are whole numbers, in units of their last place. Without `compensates`, the sum of the
  /// products must be exact in a double, and with `aligns` so must their sum with the running sum.
  template <bool aligns, bool compensates>
  HWY_INLINE void add_group(const Group& group, Row& sums, Vector& doubt) const {
    Row places;
    Row to_places;
    Row totals;
    Row rests;
    Row& running = compensates ? totals : rests;
    if constexpr (aligns) places = last_places(group, sums);
#pragma GCC unroll 4
    for (int64_t i = 0; i < width; ++i) {
      to_places[i] = aligns ? reciprocal(places[i]) : all(1);
      totals[i] = rests[i] = all(0);
      running[i] = aligns ? hn::Trunc(hn::Mul(sums[i], to_places[i])) : sums[i];
    }
    Vector lost = all(0);
    const double* inputs = inputs_.values.data();
    const double* weights = &weights_.values[group.begin * panel_width + group.channel];
    for (int64_t k = group.begin; k < group.end; ++k, weights += panel_width) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < width; ++i) {
        Vector term = hn::Mul(all(inputs[k]), load(weights, i));
        if constexpr (aligns) term = hn::Trunc(hn::Mul(term, to_places[i]));
        if constexpr (compensates) {
          lost = hn::Or(lost, add_with_error(rests[i], add_with_error(totals[i], term)));
        } else {
          totals[i] = hn::Add(totals[i], term);
        }
      }
    }
    doubt = hn::Or(doubt, lost);
#pragma GCC unroll 4
    for (int64_t i = 0; i < width; ++i) {
      // `totals` or `rests` started from +0, so a sum of zero is +0.
      Vector sum = aligns && !compensates ? hn::Add(totals[i], rests[i]) : sum_to_odd(totals[i], rests[i]);
      if (mac_.has_signed_zeros) sum = hn::IfThenElse(hn::Eq(sum, all(0)), zero_for(group, i, sums[i]), sum);
      sums[i] = to_sum_(aligns ? hn::Mul(sum, places[i]) : sum, doubt);
    }
  }

  template <bool aligns, bool compensates>
  bool try_channels(int64_t channel, float* partials) const {
    std::array<double, width * lanes> results;
    std::copy_n(partials, results.size(), results.begin());
    Vector doubt = all(0);
    for (int64_t begin = 0; begin < depth_;) {
      const int64_t run_end = begin + std::min(mac_.run_length(product_.formats.block_depth), depth_ - begin);
      Row sums;
      for (int64_t i = 0; i < width; ++i) sums[i] = mac_.is_chained() ? load(results.data(), i) : all(0);
      while (begin < run_end) {
        const Group group{channel, begin, begin + std::min(mac_.terms, run_end - begin)};
        add_group<aligns, compensates>(group, sums, doubt);
        begin = group.end;
      }
      for (int64_t i = 0; i < width; ++i) {
        if (!mac_.is_chained()) {
          sums[i] = to_float32_(
              sum_to_odd(load(results.data(), i), hn::Mul(sums[i], load(&scales_[channel], i))), doubt);
        }
        hn::StoreU(to_partials_(sums[i], doubt), Doubles(), &results[i * lanes]);
      }
    }
    if (!hn::AllTrue(Doubles(), hn::Eq(doubt, all(0)))) return false;
    std::copy(results.begin(), results.end(), partials);
    return true;
  }

  void use_definition(int64_t first_channel, float* partials) const {
    std::vector<float> weights(depth_);
    for (int64_t channel = first_channel; channel < first_channel + width * lanes; ++channel, ++partials) {
      for (int64_t k = 0; k < depth_; ++k) weights[k] = product_.weights[k * panel_width + channel];
      *partials =
          accumulate(mac_, product_.formats, *partials, gathered_, weights, std::ilogb(scales_[channel]));
    }
  }

  const MacRecord& mac_;
  const PanelProduct& product_;
  int64_t depth_;
  Rounder to_sum_, to_float32_, to_partials_;
  double alignment_;
  bool is_vectorised_;
  std::array<double, panel_width> scales_{};
  std::vector<float> gathered_;  ///< This holds the inputs of one position.
  DecodedOperand inputs_, weights_;
};

/// Counts the bits from the last place of the smallest value to the leading bit of the largest.
int spanned_bits(const Format& format) {
  return std::ilogb(largest_value(format)) + 1 - std::ilogb(smallest_positive_value(format)) +
         (format.has_subnormals ? 0 : format.fraction_bits);
}

void multiply_in_groups(const MacRecord& mac, const PanelProduct& product) {
  const int64_t terms = std::min(mac.terms, std::ssize(product.block_offsets) * product.formats.block_depth);
  // A product with exponent e is below 4 * 2^e.
  const int term_bits = mac.alignment_bits
                            ? *mac.alignment_bits + 2
                            : spanned_bits(*product.formats.inputs) + spanned_bits(*product.formats.weights);
  const bool fits_a_double = term_bits + std::bit_width(static_cast<uint64_t>(terms)) <= 53;
  GroupedProduct grouped(mac, product);
  if (mac.alignment_bits) return fits_a_double ? grouped.run<true, false>() : grouped.run<true, true>();
  return fits_a_double ? grouped.run<false, false>() : grouped.run<false, true>();
}

}  // namespace
}  // namespace tilesim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim {

HWY_EXPORT(multiply_in_groups);

void multiply_panel_grouped(const MacRecord& mac, const PanelProduct& product) {
  HWY_DYNAMIC_DISPATCH(multiply_in_groups)(mac, product);
}

}  // namespace tilesim
#endif
