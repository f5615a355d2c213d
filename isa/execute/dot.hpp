#pragma once

#include <array>
#include <string>

#include "isa/numerics/tensor.hpp"
#include "isa/numerics/units.hpp"

namespace tilesim {

struct DotOptions {
  const Format* inputs = nullptr;
  const Format* weights = nullptr;
  const Format* partials = &formats::float32;
  int log2_scale = 0;
};

/// Returns the depth of a weight block if no architecture gives one: 32 bytes of operands, or 32 scaled ones.
inline int64_t usual_block_depth(const Format& format) { return 32 / format.element().bytes(); }

/// Returns c[i] + 2^log2_scale * (a[i] . b[i]) as float32, for a and b of shape [n, k] and c of shape [n].
/// Rounds operands whose scales are not powers of two. Refuses other values that their formats do not hold,
/// and a MAC unit without a record for the formats. Error messages call the operands by `names`.
Tensor dot_products(const MacUnit& mac, const DotOptions& options, const std::array<Tensor, 3>& operands,
                    const std::array<std::string, 3>& names, ArithmeticUnits& units);

}  // namespace tilesim
