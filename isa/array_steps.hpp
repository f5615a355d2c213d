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

/// Returns whether scales change within a sum. Any that do not are applied once, when the sum is complete.
bool promotes_in_runs(const Convolve& work);
/// Such a sum goes through K in runs of so many channels, a tap at a time, and each of those is promoted. A
/// bank holds whole runs of every tap, so a long block of scales is cut into shorter runs.
int64_t run_channels(const Convolve& work);
/// Returns how many consecutive channels have the same scales.
int64_t channels_at_one_scale(const Convolve& work);
/// Returns the number that a block's terms must be a multiple of, unless it has all.
int64_t terms_grain(const Convolve& work);

/// Returns whether the tables are as the DMA needs them. An input's entries are for single pixels, unless it
/// is one row, or one serves all. A filter's follow its taps as its codes do, or one serves all taps.
bool has_tables_in_runs(const Convolve& work);

/// A bank holds an operand's codes and then its tables, each as a dense matrix: the input as
/// [channel][pixel], the filter as [N][K] and the result as [M][N].
struct BankPart {
  int64_t element_bytes = 0;  ///< This is zero for a table that the operand lacks.
  const Strided* in_dram = nullptr;
  Range outer;  ///< The ranges count stored entries. The outer one is of channels, or for the filter of N.
  Range inner;
  int64_t plane = 1;  ///< An image has this many of the inner entries.
  int64_t offset = 0;

  int64_t end() const {
    return offset + checked_product(std::array{outer.count, inner.count, element_bytes});
  }
};

struct BankParts {
  BankPart codes;
  PerTable<BankPart> tables;
};

BankParts bank_parts(const Convolve& work, const Block& block, ArrayOperand operand);

/// A patch is a rectangle of elements in DRAM, together with its place in a bank.
struct Patch {
  using Pair = std::array<int64_t, 2>;
  int64_t element_bytes;
  Pair counts;
  int64_t address;
  Pair strides;
  int64_t bank_offset;  ///< The bank's offset and strides count elements, not bytes.
  Pair bank_strides;
};

/// Calls visit(patch) for each image's share of the part.
template <class Visit>
void for_each_patch(const BankPart& part, int64_t group, ArrayOperand operand, const Visit& visit) {
  if (part.element_bytes == 0) return;
  const Shape& strides = part.in_dram->strides;
  const int64_t address = part.in_dram->address.offset + group * strides[0];
  const int64_t first = part.offset / part.element_bytes;
  const Patch::Pair bank_strides =
      operand == ArrayOperand::result ? Patch::Pair{1, part.outer.count} : Patch::Pair{part.inner.count, 1};
  if (operand == ArrayOperand::filter) {
    const int64_t stride = strides.back() != 0 ? strides.back() : strides[2];
    visit(Patch{part.element_bytes,
                {part.outer.count, part.inner.count},
                address + part.outer.begin * strides[1] + part.inner.begin * stride,
                {strides[1], stride},
                first,
                bank_strides});
    return;
  }
  for (int64_t pixel = part.inner.begin; pixel < part.inner.end();) {
    const int64_t count = std::min(part.inner.end() - pixel, part.plane - pixel % part.plane);
    const int64_t offset =
        pixel / part.plane * strides[1] + part.outer.begin * strides[2] + pixel % part.plane * strides[3];
    visit(Patch{part.element_bytes,
                {part.outer.count, count},
                address + offset,
                {strides[2], strides[3]},
                first + (pixel - part.inner.begin) * bank_strides[1],
                bank_strides});
    pixel += count;
  }
}

template <class Visit>
void for_each_patch(const Convolve& work, const Block& block, ArrayOperand operand, const Visit& visit) {
  const BankParts parts = bank_parts(work, block, operand);
  for_each_patch(parts.codes, block.group, operand, visit);
  for (const BankPart& table : parts.tables.items) for_each_patch(table, block.group, operand, visit);
}

}  // namespace tilesim
