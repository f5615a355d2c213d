#include "isa/numerics/mac.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "isa/numerics/exact_sum.hpp"

namespace tilesim {
namespace {

int exponent_of(double value, int lowest) { return std::max(std::ilogb(value), lowest); }

struct Addend {
  double value;
  int exponent;  ///< An exact product is not normalised: its exponent is the sum of its operands' exponents.
};

Addend normalised(double value, const Format& format) {
  return {value, exponent_of(value, format.lowest_normal_exponent())};
}

/// Holds what a MAC record makes of each step of one dot product.
class MacSteps {
 public:
  MacSteps(const MacRecord& mac, const DotFormats& formats, ExceptionFlags* flags)
      : mac_(mac), formats_(formats), flags_(flags), sum_format_(mac.running_sum(*formats.partials)) {}

  /// Adds the products, each times `scale`, to the running sum.
  double add_products(double sum, std::span<const float> inputs, std::span<const float> weights,
                      double scale) {
    for (size_t next = 0; next < inputs.size();) {
      terms_.clear();
      for (; std::ssize(terms_) < mac_.terms && next < inputs.size(); ++next) {
        terms_.push_back(product(inputs[next], weights[next], scale));
      }
      if (mac_.tree_format) reduce_in_pairs(mac_.tree_format->beside(*formats_.partials));
      terms_.push_back(normalised(sum, sum_format_));
      sum = add(terms_, sum_format_);
    }
    return sum;
  }

  /// Returns partial + sum * scale, for a unit that has `sum` already.
  double add_scaled(double partial, double sum, double scale) const {
    const std::array terms{normalised(times(sum, scale), formats::float32), normalised(partial, sum_format_)};
    return add(terms, sum_format_);
  }

  float stored(double sum) const {
    return static_cast<float>(rounded(*formats_.partials, sum, {.overflow = mac_.overflow}));
  }

 private:
  void raise_invalid_if(bool applies) const {
    if (applies && flags_ != nullptr) flags_->raised |= ExceptionFlags::invalid;
  }

  double rounded(const Format& format, double value, const CastMode& mode) const {
    if (flags_ != nullptr) flags_->note_rounding(format, value, mode);
    return decode(format, encode(format, value, mode));
  }

  double rounded(const Format& format, double value) const {
    return rounded(format, value, {.rounding = mac_.rounding, .overflow = mac_.overflow});
  }

  /// A double holds the product of two float32 values, or of two narrow elements and their scale, exactly.
  double times(double a, double b) const {
    raise_invalid_if((a == 0 && std::isinf(b)) || (b == 0 && std::isinf(a)));
    return a * b;
  }

  Addend product(float input, float weight, double scale) const {
    const double value = times(times(input, weight), scale);
    if (mac_.product_format) {
      const Format& format = mac_.product_format->beside(*formats_.partials);
      return normalised(rounded(format, value), format);
    }
    if (!mac_.alignment_bits || value == 0 || !std::isfinite(value)) return {value, 0};
    return {value, exponent_of(input, lowest_operand_exponent(*formats_.inputs)) +
                       exponent_of(weight, lowest_operand_exponent(*formats_.weights)) + std::ilogb(scale)};
  }

  /// A term that has no neighbour goes on to the next level as it is.
  void reduce_in_pairs(const Format& format) {
    while (terms_.size() > 1) {
      for (size_t i = 0; i < terms_.size(); i += 2) {
        const bool is_alone = i + 1 == terms_.size();
        terms_[i / 2] = is_alone ? terms_[i] : normalised(add({&terms_[i], 2}, format), format);
      }
      terms_.resize((terms_.size() + 1) / 2);
    }
  }

  /// In IEEE 754, terms of one sign give a zero of that sign, and others give -0 only when rounding down.
  double zero_for(std::span<const Addend> terms) const {
    const auto is_negative = [](const Addend& term) { return std::signbit(term.value); };
    const bool gives_negative = mac_.rounding == Rounding::down ? std::ranges::any_of(terms, is_negative)
                                                                : std::ranges::all_of(terms, is_negative);
    return mac_.has_signed_zeros && gives_negative ? -0.0 : 0.0;
  }

  double add(std::span<const Addend> terms, const Format& format) const {
    double infinities = 0;
    bool has_nan = false;
    int top = std::numeric_limits<int>::min();
    for (const Addend& term : terms) {
      has_nan = has_nan || std::isnan(term.value);
      if (std::isinf(term.value)) infinities += term.value;
      if (term.value != 0) top = std::max(top, term.exponent);
    }
    raise_invalid_if(std::isnan(infinities));
    if (has_nan) return rounded(format, std::numeric_limits<double>::quiet_NaN());
    if (infinities != 0) return rounded(format, infinities);
    ExactSum sum;
    for (const Addend& term : terms) {
      if (term.value != 0) {
        sum.add(mac_.alignment_bits ? cut(term.value, top - *mac_.alignment_bits) : term.value);
      }
    }
    const double total = sum.rounded_to_odd();
    return rounded(format, total != 0 ? total : zero_for(terms));
  }

  double cut(double value, int last_place) const {
    const double kept = std::ldexp(std::trunc(std::ldexp(value, -last_place)), last_place);
    if (kept != value && flags_ != nullptr) flags_->raised |= ExceptionFlags::inexact;
    return kept;
  }

  const MacRecord& mac_;
  const DotFormats& formats_;
  ExceptionFlags* flags_;
  Format sum_format_;
  std::vector<Addend> terms_;
};

/// Returns the running sum of one promotion interval.
double sum_from_zero(MacRecord mac, const DotFormats& formats, std::span<const float> inputs,
                     std::span<const float> weights, ExceptionFlags* flags) {
  if (mac.is_fused_multiply_add() && flags == nullptr) {
    float sum = 0;
    for (size_t i = 0; i < inputs.size(); ++i) sum = std::fma(inputs[i], weights[i], sum);
    return sum;
  }
  mac.has_signed_zeros = mac.has_signed_zeros || mac.is_fused_multiply_add();
  return MacSteps(mac, formats, flags).add_products(0, inputs, weights, 1);
}

/// Bytes are summed in int32, which wraps. A few products of wider integers would already overflow that.
double integer_sum(const DotFormats& formats, std::span<const float> inputs, std::span<const float> weights) {
  int64_t sum = 0;
  for (size_t i = 0; i < inputs.size(); ++i) sum += static_cast<int64_t>(double{inputs[i]} * weights[i]);
  const bool are_bytes = std::max(formats.inputs->bits, formats.weights->bits) <= 8;
  return static_cast<double>(are_bytes ? static_cast<int32_t>(sum) : sum);
}

/// Multiplies with float32's precision but without its range, which two E8M0 scales can exceed.
double product_of(BlockScales scales) {
  std::array<int, 2> exponents{};
  const float significand =
      std::frexp(scales.inputs, exponents.data()) * std::frexp(scales.weights, &exponents[1]);
  return std::ldexp(double{significand}, exponents[0] + exponents[1]);
}

}  // namespace

const MacRecord* MacUnit::find_record(const Format& inputs, const Format& weights) const {
  const int bits = std::max(inputs.bits, weights.bits);
  const auto found = std::find_if(records.begin(), records.end(), [&](const MacRecord& record) {
    return record.operand_bits.value_or(bits) == bits;
  });
  return found == records.end() ? nullptr : &*found;
}

MacRecord MacUnit::record_for(const Format& inputs, const Format& weights) const {
  const MacRecord* record = find_record(inputs, weights);
  return record != nullptr ? *record : MacRecord();
}

float accumulate(const MacRecord& mac, const DotFormats& formats, float partial,
                 std::span<const float> inputs, std::span<const float> weights, int log2_scale,
                 ExceptionFlags* flags) {
  const float scale = std::ldexp(1.0F, log2_scale);
  if (!mac.is_chained() || formats.are_integers()) {
    return accumulate_scaled(mac, formats, partial, inputs, weights, {scale}, flags);
  }
  MacSteps unit(mac, formats, flags);
  return unit.stored(unit.add_products(partial, inputs, weights, scale));
}

float accumulate_scaled(const MacRecord& mac, const DotFormats& formats, float partial,
                        std::span<const float> inputs, std::span<const float> weights, BlockScales scales,
                        ExceptionFlags* flags) {
  if (mac.is_chained() && mac.scales_products) {
    MacSteps unit(mac, formats, flags);
    return unit.stored(
        formats.are_integers()
            ? unit.add_scaled(partial, integer_sum(formats, inputs, weights), product_of(scales))
            : unit.add_products(partial, inputs, weights, product_of(scales)));
  }
  const MacRecord float32_adder{.overflow = mac.overflow, .has_signed_zeros = true};
  const MacSteps promotion(float32_adder, formats, flags);
  const auto promote = [&](double sum) {
    partial = promotion.stored(promotion.add_scaled(partial, sum, scales.inputs * scales.weights));
  };
  if (formats.are_integers()) {
    const double sum = integer_sum(formats, inputs, weights);
    if (flags != nullptr) flags->note_rounding(formats::float32, sum, {});
    promote(static_cast<float>(sum));
    return partial;
  }
  for (size_t begin = 0, count = 0; begin < inputs.size(); begin += count) {
    count = std::min<size_t>(mac.run_length(formats.block_depth), inputs.size() - begin);
    promote(sum_from_zero(mac, formats, inputs.subspan(begin, count), weights.subspan(begin, count), flags));
  }
  return partial;
}

}  // namespace tilesim
