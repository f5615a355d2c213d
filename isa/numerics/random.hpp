// These random numbers are counter-based: each depends on a key and an index, not on the order of the work.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilesim {

/// Returns output number `counter` of the SplitMix64 generator seeded with `key`. It can serve as a new key.
constexpr uint64_t random_bits(uint64_t key, uint64_t counter) {
  uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

constexpr uint64_t random_key(uint64_t seed, std::string_view name) {
  uint64_t key = random_bits(seed, 0);
  for (const char c : name) key = random_bits(key, static_cast<unsigned char>(c));
  return key;
}

inline constexpr int dither_bits = 30;

/// Applies MurmurHash3's finaliser.
constexpr uint32_t scrambled(uint32_t bits) {
  bits = (bits ^ (bits >> 16)) * 0x85ebca6b;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35;
  return bits ^ (bits >> 16);
}

/// Returns the random bits that stochastic rounding adds below the last place. Computing them needs only
/// 32-bit lanes, and they repeat after 2^32 elements.
constexpr uint32_t dither(uint64_t key, int64_t index) {
  return scrambled(scrambled(static_cast<uint32_t>(key + index)) ^ static_cast<uint32_t>(key >> 32)) >>
         (32 - dither_bits);
}

}  // namespace tilesim
