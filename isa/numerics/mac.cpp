#include "isa/numerics/mac.hpp"

#include <algorithm>
#include <cmath>

#include "isa/numerics/exact_sum.hpp"

namespace tilesim {
namespace {

float rounded(const Format& format, double value, Rounding rounding = Rounding::nearest_even) {
  return static_cast<float>(decode(format, encode(format, value, {.rounding = rounding})));
}

int exponent_of(double value, int lowest) { return std::max(std::ilogb(value), lowest); }

struct Addend {
  double value;
  int exponent;  ///< A product is not normalised: its exponent is the sum of its operands' exponents.
};

/// Yields the products of one dot product. The product of two float32 values is exact in a double.
struct Products {
  const DotFormats& formats;
  std::span<const float> inputs;
  std::span<const float> weights;
  int log2_scale;

  Addend operator[](int64_t i) const {
    const double value = std::ldexp(double{inputs[i]} * weights[i], log2_scale);
    if (value == 0 || !std::isfinite(value)) return {value, 0};
    return {value, exponent_of(inputs[i], lowest_operand_exponent(*formats.inputs)) +
                       exponent_of(weights[i], lowest_operand_exponent(*formats.weights)) + log2_scale};
  }
};

float add_group(const MacRecord& mac, const std::vector<Addend>& terms) {
  double nonfinite = 0;
  int top = std::numeric_limits<int>::min();
  for (const Addend& term : terms) {
    if (!std::isfinite(term.value)) nonfinite += term.value;
    if (term.value != 0) top = std::max(top, term.exponent);
  }
  if (nonfinite != 0) return static_cast<float>(nonfinite);
  ExactSum sum;
  for (const Addend& term : terms) {
    if (term.value == 0) continue;
    const int last_place = top - mac.alignment_bits.value_or(0);
    sum.add(mac.alignment_bits ? std::ldexp(std::trunc(std::ldexp(term.value, -last_place)), last_place)
                               : term.value);
  }
  return rounded(mac.sum_format(), sum.rounded_to_odd(), mac.rounding);
}

float add_products(const MacRecord& mac, float sum, const Products& products, int64_t begin, int64_t end) {
  std::vector<Addend> terms;
  while (begin < end) {
    terms = {{sum, exponent_of(sum, formats::float32.lowest_normal_exponent())}};
    for (int64_t count = 0; count < mac.terms && begin < end; ++count) terms.push_back(products[begin++]);
    sum = add_group(mac, terms);
  }
  return sum;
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
                 std::span<const float> inputs, std::span<const float> weights, int log2_scale) {
  if (!mac.is_chained()) {
    return accumulate_scaled(mac, formats, partial, inputs, weights, std::ldexp(1.0F, log2_scale));
  }
  return rounded(*formats.partials,
                 add_products(mac, partial, {formats, inputs, weights, log2_scale}, 0, std::ssize(inputs)));
}

float accumulate_scaled(const MacRecord& mac, const DotFormats& formats, float partial,
                        std::span<const float> inputs, std::span<const float> weights, float scale) {
  const int64_t count = std::ssize(inputs);
  if (formats.are_integers()) {
    uint32_t sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += static_cast<int32_t>(inputs[i] * weights[i]);
    return rounded(*formats.partials,
                   std::fma(static_cast<float>(static_cast<int32_t>(sum)), scale, partial));
  }
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    end = begin + std::min(mac.run_length(formats.block_depth), count - begin);
    float sum = 0;
    if (mac.is_fused_multiply_add()) {
      for (int64_t i = begin; i < end; ++i) sum = std::fma(inputs[i], weights[i], sum);
    } else {
      sum = add_products(mac, 0, {formats, inputs, weights, 0}, begin, end);
    }
    partial = rounded(*formats.partials, std::fma(sum, scale, partial));
  }
  return partial;
}

}  // namespace tilesim
