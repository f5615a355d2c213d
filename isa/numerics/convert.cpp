#include "isa/numerics/convert.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "isa/numerics/simd/convert_simd.hpp"

namespace tilesim {

static_assert(std::endian::native == std::endian::little,
              "simulated memory is read as the host's own numbers");

namespace {

/// Writes each block's scale into its codes. The elements are filled in later.
template <class Real>
void store_block_scales(const Real* values, const Format& to, std::byte* codes, int64_t count,
                        const CastMode& mode) {
  const auto [length, inner] = mode.blocks;
  for (int64_t slab = 0; slab < count; slab += length * inner) {
    for (int64_t first = 0; first < length; first += mx_block_size) {
      const int64_t end = slab + std::min(first + mx_block_size, length) * inner;
      for (int64_t column = 0; column < inner; ++column) {
        const int64_t begin = slab + first * inner + column;
        Real largest = 0;
        for (int64_t i = begin; i < end; i += inner) {
          largest = std::max(
              largest, std::isnan(values[i]) ? std::numeric_limits<Real>::infinity() : std::abs(values[i]));
        }
        const auto code = static_cast<uint16_t>(block_scale(to, largest, mode.log2_scale) << 8);
        for (int64_t i = begin; i < end; i += inner) std::memcpy(codes + i * sizeof code, &code, sizeof code);
      }
    }
  }
}

void widen_to_float64(float* source, std::byte* destination, int64_t count, int log2_scale) {
  const double scale = std::ldexp(1.0, log2_scale);
  // As one loop, these two would not be vectorised.
  for (int64_t i = 0; i < count; ++i) {
    source[i] = std::isnan(source[i]) ? std::numeric_limits<float>::quiet_NaN() : source[i];
  }
  for (int64_t i = 0; i < count; ++i) {
    const double value = source[i] * scale;
    std::memcpy(destination + i * sizeof value, &value, sizeof value);
  }
}

void convert_one_by_one(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
                        int64_t count, const CastMode& mode) {
  for (int64_t i = 0; i < count; ++i) {
    const double value = decode(from, load_code(from, source + i * from.bytes()));
    store_code(to, encode(to, value, mode.at(i)), destination + i * to.bytes());
  }
}

/// Converts directly, because going through float64 would round a large int64.
void convert_integers(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
                      int64_t count, Overflow overflow) {
  const auto largest = static_cast<int64_t>(to.largest_code());
  for (int64_t i = 0; i < count; ++i) {
    const int64_t value = decode_integer(from, load_code(from, source + i * from.bytes()));
    store_code(to, overflow == Overflow::wrap ? value : std::clamp(value, -largest - 1, largest),
               destination + i * to.bytes());
  }
}

/// The largest scales of an MX format carry its elements past float32, where they read as infinity.
bool exceeds_float32(const Format& from, std::span<const float> decoded) {
  return from.is_microscaled() &&
         std::any_of(decoded.begin(), decoded.end(), [](float value) { return std::isinf(value); });
}

void convert_to_blocks(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
                       int64_t count, const CastMode& mode) {
  ensure(count % mode.blocks.elements() == 0, "the array has whole rows of blocks");
  if (from.is_float() && from.bits <= 32) {
    std::vector<float> values(count);
    to_float32(from, source, values.data(), count);
    if (!exceeds_float32(from, values)) return from_float32(values.data(), to, destination, count, mode);
  }
  std::vector<double> values(count);
  convert(from, source, formats::float64, reinterpret_cast<std::byte*>(values.data()), count);
  store_block_scales(values.data(), to, destination, count, mode);
  for (int64_t i = 0; i < count; ++i, destination += to.bytes()) {
    store_code(to,
               encode_in_block(to, values[i], static_cast<int>(load_code(to, destination) >> 8), mode.at(i)),
               destination);
  }
}

void convert_through_float32(const Format& from, const std::byte* source, const Format& to,
                             std::byte* destination, int64_t count, const CastMode& mode) {
  constexpr int64_t block_size = 1024;
  std::array<float, block_size> block;
  for (int64_t done = 0; done < count; done += block_size) {
    const int64_t size = std::min(block_size, count - done);
    to_float32(from, source + done * from.bytes(), block.data(), size);
    if (exceeds_float32(from, std::span(block).first(size))) {
      convert_one_by_one(from, source + done * from.bytes(), to, destination + done * to.bytes(), size,
                         mode.at(done));
    } else if (&to == &formats::float64 && mode.overflow == Overflow::nonfinite) {
      widen_to_float64(block.data(), destination + done * to.bytes(), size, mode.log2_scale);
    } else {
      from_float32(block.data(), to, destination + done * to.bytes(), size, mode.at(done));
    }
  }
}

}  // namespace

uint64_t load_code(const Format& format, const std::byte* source) {
  uint64_t code = 0;
  std::memcpy(&code, source, format.bytes());
  return code;
}

void store_code(const Format& format, uint64_t code, std::byte* destination) {
  std::memcpy(destination, &code, format.bytes());
}

void to_float32(const Format& from, const std::byte* source, float* destination, int64_t count) {
  ensure(from.is_float() && from.bits <= 32, "float32 holds the format");
  if (&from == &formats::float32) {
    std::copy_n(source, count * from.bytes(), reinterpret_cast<std::byte*>(destination));
  } else {
    simd_decode(from, source, destination, count);
  }
}

void from_float32(const float* source, const Format& to, std::byte* destination, int64_t count,
                  const CastMode& mode) {
  if (to.is_microscaled()) store_block_scales(source, to, destination, count, mode);
  if (to.is_float() && to.bits <= 32) {
    simd_encode(reinterpret_cast<const std::byte*>(source), to, destination, count, mode);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    store_code(to, encode(to, source[i], mode.at(i)), destination + i * to.bytes());
  }
}

void round_floats(const Format& format, std::span<float> values) {
  if (&format == &formats::float32) return;
  constexpr int64_t block_size = 1024;
  alignas(float) std::array<std::byte, block_size * sizeof(float)> codes;
  for (int64_t done = 0; done < std::ssize(values); done += block_size) {
    const int64_t size = std::min(block_size, std::ssize(values) - done);
    from_float32(&values[done], format, codes.data(), size);
    to_float32(format, codes.data(), &values[done], size);
  }
}

void convert(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
             int64_t count, const CastMode& mode) {
  if (count == 0) return;
  if (to.is_microscaled()) {
    convert_to_blocks(from, source, to, destination, count, mode);
  } else if (&from == &formats::float32 && to.is_float() && to.bits <= 32) {
    simd_encode(source, to, destination, count, mode);
  } else if (from.is_float() && from.bits <= 32) {
    convert_through_float32(from, source, to, destination, count, mode);
  } else if (!from.is_float() && !to.is_float() && mode.log2_scale == 0) {
    convert_integers(from, source, to, destination, count, mode.overflow);
  } else {
    convert_one_by_one(from, source, to, destination, count, mode);
  }
}

}  // namespace tilesim
