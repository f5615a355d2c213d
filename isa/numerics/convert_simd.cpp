#include "isa/numerics/convert_simd.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "isa/numerics/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/numerics/convert_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::ScalableTag<int32_t>;
using Floats = hn::RebindToFloat<Ints>;
using IntVector = hn::Vec<Ints>;
constexpr int64_t lanes = hn::MaxLanes(Ints());

constexpr int32_t infinity_bits = 0x7f800000;
constexpr int32_t nan_bits = 0x7fc00000;
constexpr int fraction_bits = formats::float32.fraction_bits;

HWY_INLINE IntVector all(uint64_t bits) { return hn::Set(Ints(), static_cast<int32_t>(bits)); }
HWY_INLINE hn::Vec<Floats> as_floats(IntVector bits) { return hn::BitCast(Floats(), bits); }
HWY_INLINE IntVector as_bits(hn::Vec<Floats> values) { return hn::BitCast(Ints(), values); }
constexpr uint32_t power_of_two_bits(int exponent) {
  return (exponent + formats::float32.bias) << fraction_bits;
}

template <class Code>
HWY_INLINE IntVector load_codes(const std::byte* source) {
  const auto narrow = hn::LoadU(hn::Rebind<Code, Ints>(), reinterpret_cast<const Code*>(source));
  if constexpr (sizeof(Code) == sizeof(int32_t)) {
    return narrow;
  } else {
    return hn::PromoteTo(Ints(), narrow);
  }
}

template <class Code>
HWY_INLINE void store_codes(IntVector wide, std::byte* destination) {
  auto* codes = reinterpret_cast<Code*>(destination);
  const hn::Rebind<Code, Ints> tag;
  if constexpr (sizeof(Code) == sizeof(int32_t)) {
    hn::StoreU(wide, tag, codes);
  } else {
    hn::StoreU(hn::DemoteTo(tag, wide), tag, codes);
  }
}

/// Runs a kernel that turns one vector of From into one of To over an array, with the tail through a buffer.
template <class From, class To, class Kernel>
HWY_INLINE void for_each_vector(const void* source, void* destination, int64_t count, const Kernel kernel) {
  const auto* from = static_cast<const std::byte*>(source);
  auto* to = static_cast<std::byte*>(destination);
  for (; count >= lanes; count -= lanes, from += lanes * sizeof(From), to += lanes * sizeof(To)) {
    kernel(from, to);
  }
  if (count <= 0) return;
  alignas(From) std::array<std::byte, lanes * sizeof(From)> from_tail{};
  alignas(To) std::array<std::byte, lanes * sizeof(To)> to_tail;
  std::memcpy(from_tail.data(), from, count * sizeof(From));
  kernel(from_tail.data(), to_tail.data());
  std::memcpy(to, to_tail.data(), count * sizeof(To));
}

template <class Code>
class Decoder {
 public:
  explicit Decoder(const Format& format)
      : magnitude_mask_(all(format.sign_bit() - 1)),
        rebias_(all(power_of_two_bits(-format.bias))),
        lowest_normal_(all(power_of_two_bits(format.lowest_normal_exponent()))),
        largest_code_(all(format.largest_code())),
        infinity_code_(all(format.has_infinity() ? format.largest_code() + 1 : ~uint64_t{0})),
        nan_code_(all(format.nan_code())),
        shift_(fraction_bits - format.fraction_bits) {}

  HWY_INLINE void operator()(const std::byte* source, std::byte* destination) const {
    const IntVector code = load_codes<Code>(source);
    const IntVector magnitude = hn::And(code, magnitude_mask_);
    const auto as_normal = as_floats(hn::Add(hn::ShiftLeftSame(magnitude, shift_), rebias_));
    // A subnormal code, read as normal, gives half of its value plus half of the lowest normal.
    const auto as_subnormal = hn::Sub(hn::Add(as_normal, as_normal), as_floats(lowest_normal_));
    IntVector bits = hn::Min(as_bits(as_normal), as_bits(as_subnormal));
    const auto nonfinite = hn::Or(hn::Gt(magnitude, largest_code_), hn::Eq(code, nan_code_));
    if (HWY_UNLIKELY(!hn::AllFalse(Ints(), nonfinite))) {
      const IntVector special =
          hn::IfThenElse(hn::Eq(magnitude, infinity_code_), all(infinity_bits), all(nan_bits));
      bits = hn::IfThenElse(nonfinite, special, bits);
    }
    const IntVector sign = hn::ShiftLeft<32 - 8 * sizeof(Code)>(hn::Xor(code, magnitude));
    store_codes<int32_t>(hn::Or(bits, sign), destination);
  }

 private:
  IntVector magnitude_mask_, rebias_, lowest_normal_, largest_code_, infinity_code_, nan_code_;
  int shift_;
};

/// Rounds to a format whose range, scaled, lies well inside float32's. The scale is folded into the bias.
class NarrowRounder {
 public:
  NarrowRounder(const Format& format, int log2_scale)
      : lowest_normal_(all(power_of_two_bits(format.lowest_normal_exponent() - log2_scale))),
        beyond_range_(all(power_of_two_bits((1 << format.exponent_bits()) - format.bias - log2_scale))),
        shift_(fraction_bits - format.fraction_bits) {}

  HWY_INLINE IntVector operator()(IntVector magnitude) const {
    magnitude = hn::Min(magnitude, beyond_range_);
    const IntVector binade = hn::Max(hn::And(magnitude, all(infinity_bits)), lowest_normal_);
    // The last place of `anchor` is the format's quantum here, so adding it makes the host round to nearest
    // even.
    const IntVector anchor = hn::Add(binade, all(shift_ << fraction_bits));
    const IntVector significand = hn::Sub(as_bits(hn::Add(as_floats(magnitude), as_floats(anchor))), anchor);
    return hn::Add(hn::ShiftRightSame(hn::Sub(binade, lowest_normal_), shift_), significand);
  }

 private:
  IntVector lowest_normal_, beyond_range_;
  int shift_;
};

struct Bfloat16Rounder {
  HWY_INLINE IntVector operator()(IntVector magnitude) const {
    magnitude = hn::Min(magnitude, all(infinity_bits));
    const IntVector odd = hn::And(hn::ShiftRight<16>(magnitude), all(1));
    return hn::ShiftRight<16>(hn::Add(hn::Add(magnitude, all(0x7fff)), odd));
  }
};

struct Float32Rounder {
  IntVector scale;
  HWY_INLINE IntVector operator()(IntVector magnitude) const {
    return as_bits(hn::Mul(as_floats(magnitude), as_floats(scale)));
  }
};

/// Adds sign, overflow and non-finite inputs to a Rounder. Their codes are taken from the scalar definition.
template <class Code, class Rounder>
class Encoder {
 public:
  Encoder(const Format& format, const CastMode& mode, const Rounder& rounder)
      : rounder_(rounder),
        largest_code_(all(format.largest_code())),
        overflow_code_(all(encode(format, std::numeric_limits<double>::max(), mode))),
        infinity_code_(all(encode(format, std::numeric_limits<double>::infinity(), mode))),
        nan_code_(all(format.nan_code())),
        sign_bit_(all(format.sign_bit())),
        unsigned_code_(all(format.has_negative_zero() ? format.nan_code() : 0)) {}

  HWY_INLINE void operator()(const std::byte* source, std::byte* destination) const {
    const IntVector bits = load_codes<int32_t>(source);
    const IntVector magnitude = hn::And(bits, all(0x7fffffff));
    IntVector code = rounder_(magnitude);
    // A Rounder takes infinity and NaN past the largest code too.
    const auto beyond = hn::Gt(code, largest_code_);
    if (HWY_UNLIKELY(!hn::AllFalse(Ints(), beyond))) {
      code = hn::IfThenElse(beyond, overflow_code_, code);
      code = hn::IfThenElse(hn::Eq(magnitude, all(infinity_bits)), infinity_code_, code);
      code = hn::IfThenElse(hn::Gt(magnitude, all(infinity_bits)), nan_code_, code);
    }
    const IntVector sign = hn::And(hn::BroadcastSignBit(bits), sign_bit_);
    store_codes<Code>(hn::Or(code, hn::IfThenZeroElse(hn::Eq(code, unsigned_code_), sign)), destination);
  }

 private:
  Rounder rounder_;
  IntVector largest_code_, overflow_code_, infinity_code_, nan_code_, sign_bit_;
  IntVector unsigned_code_;  ///< The one code that must not take the sign: NaN's, or else zero's.
};

struct Bfloat16Decoder {
  HWY_INLINE void operator()(const std::byte* source, std::byte* destination) const {
    store_codes<int32_t>(hn::ShiftLeft<16>(load_codes<uint16_t>(source)), destination);
  }
};

void decode_array(const Format& from, const std::byte* source, float* destination, int64_t count) {
  if (&from == &formats::bfloat16) {
    for_each_vector<uint16_t, float>(source, destination, count, Bfloat16Decoder());
  } else if (from.bits == 16) {
    for_each_vector<uint16_t, float>(source, destination, count, Decoder<uint16_t>(from));
  } else {
    for_each_vector<uint8_t, float>(source, destination, count, Decoder<uint8_t>(from));
  }
}

template <class Code, class Rounder>
void encode_with(const Rounder& rounder, const std::byte* source, const Format& to, std::byte* destination,
                 int64_t count, const CastMode& mode) {
  for_each_vector<float, Code>(source, destination, count, Encoder<Code, Rounder>(to, mode, rounder));
}

void encode_array(const std::byte* source, const Format& to, std::byte* destination, int64_t count,
                  const CastMode& mode) {
  if (&to == &formats::float32) {
    encode_with<int32_t>(Float32Rounder{all(power_of_two_bits(mode.log2_scale))}, source, to, destination,
                         count, mode);
  } else if (&to == &formats::bfloat16) {
    encode_with<uint16_t>(Bfloat16Rounder(), source, to, destination, count, mode);
  } else if (to.bits == 16) {
    encode_with<uint16_t>(NarrowRounder(to, mode.log2_scale), source, to, destination, count, mode);
  } else {
    encode_with<uint8_t>(NarrowRounder(to, mode.log2_scale), source, to, destination, count, mode);
  }
}

}  // namespace
}  // namespace tilesim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim {

HWY_EXPORT(decode_array);
HWY_EXPORT(encode_array);

void simd_decode(const Format& from, const std::byte* source, float* destination, int64_t count) {
  HWY_DYNAMIC_DISPATCH(decode_array)(from, source, destination, count);
}

bool simd_encodes(const Format& to, const CastMode& mode) {
  // Scaling into bfloat16's subnormals would round twice.
  return to.is_float() && to.bits <= 32 && mode.rounding == Rounding::nearest_even &&
         (&to != &formats::bfloat16 || mode.log2_scale == 0);
}

void simd_encode(const std::byte* source, const Format& to, std::byte* destination, int64_t count,
                 const CastMode& mode) {
  ensure(mode.log2_scale >= lowest_log2_scale && mode.log2_scale <= highest_log2_scale,
         "the scale has six bits");
  HWY_DYNAMIC_DISPATCH(encode_array)(source, to, destination, count, mode);
}

}  // namespace tilesim
#endif
