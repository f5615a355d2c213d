// This file cuts a job of the array into blocks, one for each step, and finds the bytes that each
// block needs. docs/vanilla.md describes the whole machine.
#pragma once

#include <algorithm>
#include <array>

#include "isa/convolve.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

struct Range {
  int64_t begin = 0;
  int64_t count = 0;

  int64_t end() const { return begin + count; }
};

struct Block {
  int64_t group = 0;
  Range m;
  Range n;
  Range k;
  // An operand is loaded only if the previous step used a different block of it.
  bool loads_input = true;
  bool loads_filter = true;
};

enum class ArrayOperand { input, filter, result };
inline constexpr std::array array_operands{ArrayOperand::input, ArrayOperand::filter, ArrayOperand::result};

int64_t step_count(const ArrayJob& job);
Block block_at(const ArrayJob& job, int64_t step);
inline bool finishes_sums(const Convolve& work, const Block& block) { return block.k.end() == work.k(); }

/// Returns the range from the first input pixel that these output pixels read to the last, numbered across
/// the batch. The pixels in between are fetched too, which keeps each channel in one contiguous run.
Range input_pixels(const Convolve& work, const Range& pixels);
Range input_channels(const Convolve& work, const Range& k);
/// These return the maximum over all blocks, which is what a buffer has to hold.
int64_t most_input_pixels(const Convolve& work, int64_t block_m);
int64_t most_input_channels(const Convolve& work, int64_t block_k);
int64_t bank_bytes_needed(const ArrayJob& job, ArrayOperand operand);

/// A patch is a rectangle of elements in DRAM, together with its place in a bank. A bank holds the input as
/// [channel][pixel], the filter as [N][K] and the result as [M][N].
struct Patch {
  using Pair = std::array<int64_t, 2>;

  int64_t element_bytes;
  Pair counts;
  int64_t address;
  Pair strides;
  int64_t bank_offset;  ///< The bank's offset and strides count elements, not bytes.
  Pair bank_strides;
};

/// Calls visit(patch) for each image's part of the block.
template <class Visit>
void for_each_patch(const Convolve& work, const Block& block, ArrayOperand operand, const Visit& visit) {
  if (operand == ArrayOperand::filter) {
    const Shape& strides = work.filter.at.strides;
    const int64_t offset = block.group * strides[0] + block.n.begin * strides[1] + block.k.begin * strides[2];
    visit(Patch{work.filter.format->bytes(),
                {block.n.count, block.k.count},
                work.filter.at.address.offset + offset,
                {strides[1], strides[2]},
                0,
                {block.k.count, 1}});
    return;
  }
  const bool is_input = operand == ArrayOperand::input;
  const Typed& tensor = is_input ? work.input : work.result;
  const Shape& strides = tensor.at.strides;
  const Range pixels = is_input ? input_pixels(work, block.m) : block.m;
  const Range channels = is_input ? input_channels(work, block.k) : block.n;
  const int64_t plane = is_input ? work.image_inputs() : work.image_outputs();
  const Patch::Pair bank_strides = is_input ? Patch::Pair{pixels.count, 1} : Patch::Pair{1, channels.count};
  for (int64_t pixel = pixels.begin; pixel < pixels.end();) {
    const int64_t count = std::min(pixels.end() - pixel, plane - pixel % plane);
    const int64_t offset = block.group * strides[0] + pixel / plane * strides[1] +
                           channels.begin * strides[2] + pixel % plane * strides[3];
    visit(Patch{tensor.format->bytes(),
                {channels.count, count},
                tensor.at.address.offset + offset,
                {strides[2], strides[3]},
                (pixel - pixels.begin) * bank_strides[1],
                bank_strides});
    pixel += count;
  }
}

}  // namespace tilesim
