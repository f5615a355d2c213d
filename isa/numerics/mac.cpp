#include "isa/numerics/mac.hpp"

#include <array>
#include <cmath>

#include "isa/numerics/mac_simd.hpp"
#include "isa/numerics/rounding.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

/// The rule of Graphcore's software kernel. The silicon's inner rounding is not published.
float ipu_accumulate_block(float partial, std::span<const float> inputs, std::span<const float> weights,
                           int log2_scale, const Format& partials) {
  float sum = 0;
  for (size_t i = 0; i < inputs.size(); ++i) sum = std::fma(inputs[i], weights[i], sum);
  const float promoted = std::fma(sum, std::ldexp(1.0F, log2_scale), partial);
  return static_cast<float>(decode(partials, encode(partials, promoted)));
}

constexpr std::array mac_units{MacUnit{"ipu", ipu_accumulate_block, ipu_multiply_panel}};

}  // namespace

const MacUnit& mac_unit_named(std::string_view name, const Location& where) {
  Names names;
  for (const MacUnit& unit : mac_units) {
    if (unit.name == name) return unit;
    names.emplace_back(unit.name);
  }
  throw InputError(where, unknown_name_message("MAC unit", name, names));
}

}  // namespace tilesim
