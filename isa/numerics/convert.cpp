#include "isa/numerics/convert.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "isa/numerics/convert_simd.hpp"

namespace tilesim {

static_assert(std::endian::native == std::endian::little,
              "simulated memory is read as the host's own numbers");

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
  if (simd_encodes(to, mode)) {
    simd_encode(reinterpret_cast<const std::byte*>(source), to, destination, count, mode);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    store_code(to, encode(to, source[i], mode), destination + i * to.bytes());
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

namespace {

void widen_to_float64(const float* source, std::byte* destination, int64_t count, int log2_scale) {
  const double scale = std::ldexp(1.0, log2_scale);
  for (int64_t i = 0; i < count; ++i) {
    const double value = std::isnan(source[i]) ? std::numeric_limits<double>::quiet_NaN() : source[i] * scale;
    std::memcpy(destination + i * sizeof value, &value, sizeof value);
  }
}

void convert_through_float32(const Format& from, const std::byte* source, const Format& to,
                             std::byte* destination, int64_t count, const CastMode& mode) {
  constexpr int64_t block_size = 1024;
  std::array<float, block_size> block;
  for (int64_t done = 0; done < count; done += block_size) {
    const int64_t size = std::min(block_size, count - done);
    to_float32(from, source + done * from.bytes(), block.data(), size);
    if (&to == &formats::float64 && mode.overflow == Overflow::nonfinite) {
      widen_to_float64(block.data(), destination + done * to.bytes(), size, mode.log2_scale);
    } else {
      from_float32(block.data(), to, destination + done * to.bytes(), size, mode);
    }
  }
}

}  // namespace

void convert(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
             int64_t count, const CastMode& mode) {
  if (&from == &formats::float32 && simd_encodes(to, mode)) {
    simd_encode(source, to, destination, count, mode);
  } else if (from.is_float() && from.bits <= 32) {
    convert_through_float32(from, source, to, destination, count, mode);
  } else if (&from == &to && !from.is_float() && mode.log2_scale == 0) {
    std::copy_n(source, count * from.bytes(), destination);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      const double value = decode(from, load_code(from, source + i * from.bytes()));
      store_code(to, encode(to, value, mode), destination + i * to.bytes());
    }
  }
}

}  // namespace tilesim
