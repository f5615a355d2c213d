// These jobs are for the tests of the TLM block. All lie in the first 128 KiB of memory.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "isa/convolve.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {

inline constexpr int64_t filter_place = 0x4001;
inline constexpr int64_t result_place = 0x8000;

/// Convolves 2 images of 5 x 9 x 11 with 7 filters of 3 x 3, in int8 and in 36 blocks, some of them ragged.
inline ArrayJob int8_job() {
  return {{.batch = 2,
           .channels = 5,
           .n = 7,
           .rows = {9, 9, 3, 1, 1, 1},
           .columns = {11, 11, 3, 1, 1, 1},
           .input = {&formats::int8, {3, {0, 495, 99, 1}}},
           .filter = {&formats::int8, {filter_place, {0, 45, 1}}},
           .result = {&formats::int32, {result_place, {0, 2772, 396, 4}}},
           .input_zero_point = -3},
          {35, 4, 18}};
}

/// Returns the memory after that job, by plain loops.
inline std::vector<uint8_t> after_int8_job(std::vector<uint8_t> memory) {
  for (int index = 0; index < 2 * 7 * 99; ++index) {
    int32_t sum = 0;
    for (int term = 0; term < 45; ++term) {
      const int y = index % 99 / 11 + term % 9 / 3 - 1;
      const int x = index % 11 + term % 3 - 1;
      if (y < 0 || y >= 9 || x < 0 || x >= 11) continue;
      sum += (static_cast<int8_t>(memory[3 + index / 693 * 495 + term / 9 * 99 + y * 11 + x]) + 3) *
             static_cast<int8_t>(memory[filter_place + index / 99 % 7 * 45 + term]);
    }
    std::memcpy(&memory[result_place + 4 * index], &sum, 4);
  }
  return memory;
}

inline void fill_randomly(std::vector<uint8_t>& bytes, Random& random) {
  for (uint8_t& byte : bytes) byte = random.bits();
}

/// Lays the axes out in a random order, sometimes with gaps, or backwards.
inline Typed random_layout(const Format& format, int64_t address, const Shape& shape, Random& random) {
  Typed tensor{&format, {address, Shape(shape.size())}};
  int64_t stride = format.bytes();
  for (size_t step = 0, first = random.bits() % shape.size(); step < shape.size(); ++step) {
    const size_t axis = (first + shape.size() - step) % shape.size();
    const bool is_reversed = random.between(0, 7) == 0;
    tensor.at.strides[axis] = is_reversed ? -stride : stride;
    tensor.at.address.offset += is_reversed ? stride * (shape[axis] - 1) : 0;
    stride = stride * shape[axis] + (random.between(0, 3) == 0 ? format.bytes() : 0);
  }
  return tensor;
}

inline ArrayJob random_job(Random& random) {
  const auto slide = [&] {
    return Slide{random.between(1, 7), random.between(1, 6), random.between(1, 3),
                 random.between(1, 2), random.between(1, 2), random.between(-1, 2)};
  };
  Convolve work{random.between(1, 2),
                random.between(1, 2),
                random.between(1, 6),
                random.between(1, 20),
                slide(),
                slide()};
  const Format& format =
      *std::array{&formats::int8, &formats::float8_143, &formats::float16}.at(random.bits() % 3);
  work.input =
      random_layout(format, 0, {work.groups, work.batch, work.channels, work.image_inputs()}, random);
  work.filter = random_layout(format, 0x4000, {work.groups, work.n, work.k()}, random);
  work.result = random_layout(format.is_float() ? formats::float16 : formats::int32, result_place,
                              {work.groups, work.batch, work.n, work.image_outputs()}, random);
  work.scale.immediate = format.is_float() ? random.between(-12, 0) : 0;
  return {work,
          {random.between(4, 40), random.between(4, 20), random.between(6, 54), random.bits() % 2 == 0}};
}

/// Multiplies 20 x 64 by 64 x 6 in MXFP4: packed codes, with a scale for each 32 of them.
inline ArrayJob mxfp4_job() {
  const Format& element = formats::float4_e2m1fn;
  const auto encoding = [&](const Strided& scales) {
    return Encoding{&element, true, {1, 32}, {{Typed{&formats::e8m0, scales}}}};
  };
  return {{.channels = 64,
           .n = 6,
           .columns = {20, 20},
           .input = {&element, {0, {0, 0, 1, 32}}},
           .filter = {&element, {0x4000, {0, 32, 1}}},
           .result = {&formats::float32, {result_place, {0, 0, 4, 24}}},
           .input_encoding = encoding({0x2000, {0, 0, 1, 2}}),
           .filter_encoding = encoding({0x2100, {0, 2, 1, 0}})},
          {8, 4, 32}};
}

}  // namespace tilesim::test
