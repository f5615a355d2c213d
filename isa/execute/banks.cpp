#include "isa/execute/banks.hpp"

#include <span>
#include <utility>

#include "isa/execute/opened.hpp"
#include "isa/numerics/convert.hpp"

namespace tilesim {
namespace {

// These two return the index of a table's entry for a row's first block, and the step to that for the next.
std::pair<int64_t, int64_t> input_entries(const BankPart& part, int64_t row) {
  return {part.in_dram->strides[3] == 0 ? 0 : row - part.inner.begin, part.inner.count};
}

std::pair<int64_t, int64_t> filter_entries(const BankPart& part, int64_t row, int64_t tap, int64_t taps) {
  const Shape& strides = part.in_dram->strides;
  const int64_t first = strides[1] == 0 ? 0 : (row - part.outer.begin) * part.inner.count;
  return strides[3] == 0 ? std::pair(first, int64_t{1}) : std::pair(first + tap, taps);
}

/// Says where each table's entries for one point are in the bank.
struct TableRows {
  PerTable<const std::byte*> entries;
  PerTable<int64_t> strides;
};

template <class Entries>
TableRows table_rows(const BankParts& parts, const std::byte* bank, const Entries& entries_in) {
  TableRows rows;
  for (const Table table : all_tables) {
    const BankPart& part = parts.tables[table];
    if (part.element_bytes == 0) continue;
    const auto [entry, step] = entries_in(part);
    rows.entries[table] = bank + part.offset + entry * part.element_bytes;
    rows.strides[table] = part.in_dram->strides[2] == 0 ? 0 : step * part.element_bytes;
  }
  return rows;
}

OpenedBank open_encoded(const Convolve& work, const Block& block, ArrayOperand operand,
                        const std::byte* bank) {
  const bool is_input = operand == ArrayOperand::input;
  const Encoding& encoding = is_input ? work.input_encoding : work.filter_encoding;
  const BankParts parts = bank_parts(work, block, operand);
  const Range rows = is_input ? parts.codes.inner : block.n;
  const Range channels = input_channels(work, block.k);
  const int64_t taps = is_input ? 1 : work.taps();
  RowOpener opener(*(is_input ? work.input : work.filter).format, encoding,
                   is_input ? work.input_zero_point : 0);
  OpenedBank opened{rows.count * taps, std::vector<float>(rows.count * taps * channels.count)};
  opened.scales.resize(opener.keeps_scales() ? opened.values.size() : 0);
  const int64_t bytes = parts.codes.element_bytes;
  std::vector<std::byte> codes(bytes * (is_input ? parts.codes.outer.count : parts.codes.inner.count / taps));
  std::vector<float> values(channels.count);
  for (int64_t point = 0; point < opened.points; ++point) {
    const int64_t row = rows.begin + point / taps;
    const int64_t first = is_input ? point : point / taps * parts.codes.inner.count + point % taps;
    LoopNest({std::ssize(codes) / bytes}, {(is_input ? rows.count : taps) * bytes}, {bytes}, bytes)
        .copy(bank + first * bytes, codes.data());
    const TableRows tables = table_rows(parts, bank, [&](const BankPart& part) {
      return is_input ? input_entries(part, row / encoding.block.rows)
                      : filter_entries(part, row / encoding.block.rows, point % taps, taps);
    });
    opener.open(codes.data(), tables.entries, tables.strides, channels.begin, values);
    for (int64_t channel = 0; channel < channels.count; ++channel) {
      opened.values[channel * opened.points + point] = values[channel];
      if (opener.keeps_scales()) {
        opened.scales[channel * opened.points + point] = opener.scale_at(channels.begin + channel);
      }
    }
  }
  return opened;
}

}  // namespace

OpenedBank open_inputs(const Convolve& work, const Block& block, const std::byte* bank) {
  if (work.input_encoding.is_used()) return open_encoded(work, block, ArrayOperand::input, bank);
  OpenedBank opened{input_pixels(work, block.m).count};
  opened.values.resize(opened.points * input_channels(work, block.k).count);
  if (!opened.values.empty()) {
    to_float32(*work.input.format, bank, opened.values.data(), std::ssize(opened.values));
  }
  if (work.input_zero_point == 0) return opened;
  for (float& value : opened.values) value -= static_cast<float>(work.input_zero_point);
  return opened;
}

OpenedBank open_filters(const Convolve& work, const Block& block, const std::byte* bank) {
  OpenedBank filters{block.k.count, std::vector<float>(block.n.count * block.k.count)};
  if (!work.filter_encoding.is_used()) {
    to_float32(*work.filter.format, bank, filters.values.data(), std::ssize(filters.values));
    return filters;
  }
  const OpenedBank opened = open_encoded(work, block, ArrayOperand::filter, bank);
  const int64_t bytes = sizeof(float);
  const LoopNest by_filter({block.n.count, block.k.count / work.taps(), work.taps()},
                           {work.taps() * bytes, opened.points * bytes, bytes},
                           {block.k.count * bytes, work.taps() * bytes, bytes}, bytes);
  const auto rearrange = [&](const std::vector<float>& from, std::vector<float>& to) {
    to.resize(from.size());
    if (!from.empty()) {
      by_filter.copy(std::as_bytes(std::span(from)).data(), std::as_writable_bytes(std::span(to)).data());
    }
  };
  rearrange(opened.values, filters.values);
  rearrange(opened.scales, filters.scales);
  return filters;
}

}  // namespace tilesim
