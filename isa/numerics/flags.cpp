#include "isa/numerics/flags.hpp"

#include <cmath>

namespace tilesim {
namespace {

/// Rounds as the format would if its range had no ends.
double rounded_without_bounds(const Format& format, double value, const CastMode& mode) {
  // Without fraction bits a tie goes to the even exponent field, so the bias keeps its parity.
  const Format wide{"", 12 + format.fraction_bits, format.fraction_bits, 1022 + (format.bias & 1),
                    Specials::ieee};
  const Format& unbounded = format.is_float() ? wide : formats::int64;
  return decode(unbounded, encode(unbounded, value, mode));
}

}  // namespace

void ExceptionFlags::note_operand(const Format& format, uint64_t code) {
  if (format.specials != Specials::ieee) return;
  const uint64_t magnitude = code & (format.sign_bit() - 1);
  if (magnitude > format.largest_code() + 1 && magnitude < format.nan_code()) raised |= invalid;
}

void ExceptionFlags::note_rounding(const Format& format, double value, const CastMode& mode) {
  const double exact = std::ldexp(value, mode.log2_scale);
  const double result = decode(format, encode(format, value, mode));
  if (result == exact || (std::isnan(exact) && std::isnan(result))) return;
  const double unbounded = rounded_without_bounds(format, value, mode);
  if (!std::isfinite(exact) || (!format.is_float() && result != unbounded)) {
    raised |= invalid;
    return;
  }
  raised |= inexact;
  if (!format.is_float()) return;
  const double judged = tininess == Tininess::after_rounding ? unbounded : exact;
  if (std::abs(unbounded) > largest_value(format)) raised |= overflow;
  if (std::abs(judged) < std::ldexp(1.0, format.lowest_normal_exponent())) raised |= underflow;
}

}  // namespace tilesim
