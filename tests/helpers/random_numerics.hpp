#pragma once

#include <array>

#include "isa/numerics/mac.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {

/// Any that a file could define.
inline Format random_format(Random& random, int most_fraction_bits) {
  for (;;) {
    const auto exponent_bits = static_cast<int>(random.between(1, 8));
    const auto fraction_bits = static_cast<int>(random.between(0, most_fraction_bits));
    const auto bias = static_cast<int>(random.between(0, 3) == 0 ? random.between(-126, 127)
                                                                 : (1 << (exponent_bits - 1)) - 1);
    const Format format{"random",
                        1 + exponent_bits + fraction_bits,
                        fraction_bits,
                        bias,
                        static_cast<Specials>(random.between(1, 5)),
                        {},
                        random.between(0, 3) > 0};
    if ((format.specials != Specials::ieee || fraction_bits > 0) && format.bits <= 24 &&
        format.largest_code() >= format.lowest_normal_code() && format.highest_exponent() <= 127) {
      return format;
    }
  }
}

inline MacRecord random_mac(Random& random) {
  MacRecord mac{
      .terms = random.between(0, 5) == 0 ? MacRecord::all_terms : random.between(1, 20),
      .fraction_bits = static_cast<int>(random.between(0, 2) == 0 ? 23 : random.between(1, 23)),
      .rounding = static_cast<Rounding>(random.between(0, 4)),
      .promotion_interval = random.between(0, 1) == 0 ? random.between(-1, 0) : random.between(1, 40)};
  if (random.between(0, 2) > 0) mac.alignment_bits = random.between(0, 60);
  if (random.between(0, 1) == 0) return mac;
  const auto stage = [&](int64_t odds) -> std::optional<StageFormat> {
    constexpr std::array<const Format*, 5> choices{nullptr, nullptr, &formats::bfloat16,
                                                   &formats::float8_e4m3fn, &formats::float8_152};
    if (random.between(1, odds) > 1) return std::nullopt;
    return StageFormat{choices.at(random.between(0, choices.size() - 1))};
  };
  mac.sum_format = stage(2);
  mac.product_format = stage(6);
  mac.tree_format = stage(6);
  mac.overflow = random.between(0, 3) == 0 ? Overflow::saturate : Overflow::nonfinite;
  mac.has_signed_zeros = random.between(0, 2) > 0;
  return mac;
}

}  // namespace tilesim::test
