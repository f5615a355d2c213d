#include "isa/array_steps.hpp"

#include <numeric>
#include <tuple>

#include "isa/numerics/scaled/blocks.hpp"

namespace tilesim {
namespace {

Range part_of(int64_t extent, int64_t size, int64_t index) {
  return {index * size, std::min(size, extent - index * size)};
}

/// Returns the input pixel under one tap of an output pixel, moved right by `beyond` columns. A tap in the
/// padding counts as the nearest end of the row, or of the image.
int64_t pixel_under(const Convolve& work, int64_t pixel, int64_t tap_row, int64_t tap_column,
                    int64_t beyond) {
  const Slide& rows = work.rows;
  const Slide& columns = work.columns;
  const int64_t within = pixel % work.image_outputs();
  const int64_t y = within / columns.outputs * rows.stride + tap_row * rows.dilation - rows.padding;
  const int64_t x =
      within % columns.outputs * columns.stride + tap_column * columns.dilation - columns.padding + beyond;
  const int64_t image = pixel / work.image_outputs() * work.image_inputs();
  if (y < 0 || y >= rows.inputs) return image + (y < 0 ? 0 : work.image_inputs());
  return image + y * columns.inputs + std::clamp<int64_t>(x, 0, columns.inputs);
}

/// Returns the entries that cover the range, if each serves so many indices. With a stride of zero, one
/// serves all.
Range entries_for(const Range& range, int64_t each, int64_t stride) {
  if (each == 0 || stride == 0) return {0, std::min<int64_t>(range.count, 1)};
  return {range.begin / each, range.count == 0 ? 0 : ceil_div(range.end(), each) - range.begin / each};
}

/// Returns where the codes of these channels are along the stored axis.
Range stored_channels(const Range& channels, const Encoding& encoding) {
  if (!encoding.is_packed) return channels;
  const int64_t begin = packed_bytes(channels.begin, encoding.code_bits());
  return {begin, packed_bytes(channels.end(), encoding.code_bits()) - begin};
}

Range times(const Range& range, int64_t factor) { return {range.begin * factor, range.count * factor}; }

/// `rows` are the pixels of the input, or the filters.
BankParts operand_parts(const Convolve& work, bool is_input, const Range& rows, const Range& k) {
  const Typed& operand = is_input ? work.input : work.filter;
  const Encoding& encoding = is_input ? work.input_encoding : work.filter_encoding;
  const Range channels = input_channels(work, k);
  const Range stored = stored_channels(channels, encoding);
  BankParts parts{{stored_bytes(*operand.format, encoding), &operand.at, stored, rows, work.image_inputs()}};
  if (!is_input) {
    parts.codes.outer = rows;
    parts.codes.inner = encoding.is_packed ? times(stored, work.taps()) : k;
  }
  int64_t end = parts.codes.end();
  for (const Table table : all_tables) {
    if (!encoding.has(table)) continue;
    const auto& [format, at] = encoding.tables[table];
    const Range blocks = entries_for(channels, encoding.block.length, at.strides[2]);
    const Range own_rows = entries_for(rows, encoding.block.rows, at.strides[is_input ? 3 : 1]);
    BankPart& part =
        parts.tables[table] = {format->bytes(), &at, blocks, own_rows, work.image_inputs(), round_up(end, 4)};
    if (!is_input) {
      std::tie(part.outer, part.inner) =
          std::pair(own_rows, times(blocks, at.strides[3] != 0 ? work.taps() : 1));
    }
    end = part.end();
  }
  parts.group_bytes = round_up(end, 4);
  return parts;
}

/// Along an axis where a tensor repeats one entry, the bank holds only that.
BankParts result_like_parts(const ArrayJob& job, ArrayOperand operand, const Range& m, const Range& n) {
  const auto& [format, at] = job.tensor(operand);
  const bool is_operand = operand != ArrayOperand::result && !job.stage.value().ops.empty();
  const bool repeats_pixels = is_operand && at.strides[3] == 0 && (job.work.batch == 1 || at.strides[1] == 0);
  const BankPart part{format->bytes(), &at, is_operand && at.strides[2] == 0 ? Range{0, 1} : n,
                      repeats_pixels ? Range{0, 1} : m, job.work.image_outputs()};
  return {part, {}, part.end()};
}

/// Returns the range of this length that reaches into the most blocks, of those that start at multiples of
/// `step`.
Range worst_range(int64_t count, int64_t step, int64_t block, int64_t extent) {
  return {count < extent && block > 1 ? block - std::gcd(block, step) : 0, count};
}

}  // namespace

Convolve work_without_products(const Shape& result_shape) {
  return {.groups = result_shape[0],
          .batch = result_shape[1],
          .n = result_shape[2],
          .columns = {result_shape[3], result_shape[3]},
          .input = {&formats::int8, {0, Shape(4)}},
          .filter = {&formats::int8, {0, Shape(3)}}};
}

bool is_sound_stage(const ArrayJob& job) {
  const OutputStage& stage = job.stage.value();
  std::vector<const Format*> sources;
  if (job.multiplies()) sources.push_back(stage.sums);
  for (const Typed& operand : stage.operands) sources.push_back(operand.format);
  std::vector<const Format*> all = sources;
  all.insert(all.end(), {stage.format, job.work.result.format});
  for (const ScalarOp& op : stage.ops) all.push_back(op.format);
  // Stochastic rounding would make the bits depend on the blocks.
  return std::all_of(all.begin(), all.end(), [](const Format* each) { return stage_takes(*each); }) &&
         stage.operands.size() <= most_stage_operands && stage.ops.size() <= most_stage_ops &&
         (!stage.ops.empty() || sources == std::vector{stage.format}) &&
         stage.cast.rounding != Rounding::stochastic &&
         job.work.result.format == (stage.cast.to != nullptr ? stage.cast.to : stage.format);
}

int64_t step_count(const ArrayJob& job) {
  const Convolve& work = job.work;
  return checked_product(std::array{ceil_div(work.groups, job.blocking.groups),
                                    ceil_div(work.m(), job.blocking.m), ceil_div(work.n, job.blocking.n),
                                    ceil_div(work.k(), job.blocking.k)});
}

Block block_at(const ArrayJob& job, int64_t step) {
  const Convolve& work = job.work;
  const Blocking& size = job.blocking;
  const int64_t k_blocks = ceil_div(work.k(), size.k);
  const int64_t m_blocks = ceil_div(work.m(), size.m);
  const int64_t n_blocks = ceil_div(work.n, size.n);
  const int64_t inner_blocks = size.n_outermost ? m_blocks : n_blocks;
  const int64_t group_blocks = m_blocks * n_blocks;
  const int64_t index = step / k_blocks % group_blocks;
  const int64_t inner = index % inner_blocks;
  const int64_t outer = index / inner_blocks;
  const bool loads_inner = k_blocks > 1 || inner_blocks > 1 || outer == 0;
  const bool loads_outer = k_blocks > 1 || inner == 0;
  return {part_of(work.groups, size.groups, step / k_blocks / group_blocks),
          part_of(work.m(), size.m, size.n_outermost ? inner : outer),
          part_of(work.n, size.n, size.n_outermost ? outer : inner),
          part_of(work.k(), size.k, step % k_blocks),
          size.n_outermost ? loads_inner : loads_outer,
          size.n_outermost ? loads_outer : loads_inner};
}

Range input_pixels(const Convolve& work, const Range& pixels) {
  const int64_t first = pixel_under(work, pixels.begin, 0, 0, 0);
  const int64_t end = pixel_under(work, pixels.end() - 1, work.rows.taps - 1, work.columns.taps - 1, 1);
  return {first, std::max<int64_t>(end - first, 0)};
}

Range input_channels(const Convolve& work, const Range& k) {
  const int64_t first = k.begin / work.taps();
  return {first, ceil_div(k.end(), work.taps()) - first};
}

int64_t most_input_pixels(const Convolve& work, int64_t block_m) {
  // After this many blocks, the blocks' positions within an image repeat.
  const int64_t period = work.image_outputs() / std::gcd(work.image_outputs(), block_m);
  const bool is_one_row = work.batch == 1 && work.rows.outputs == 1 && work.columns.padding == 0;
  const int64_t blocks = is_one_row ? 1 : std::min(period, ceil_div(work.m(), block_m));
  int64_t most = 0;
  for (int64_t index = 0; index < blocks; ++index) {
    most = std::max(most, input_pixels(work, part_of(work.m(), block_m, index)).count);
  }
  return most;
}

int64_t most_input_channels(const Convolve& work, int64_t block_k) {
  const int64_t latest_start = work.taps() - std::gcd(work.taps(), block_k);
  return std::min(work.channels, ceil_div(latest_start + block_k, work.taps()));
}

int64_t bank_bytes_needed(const ArrayJob& job, ArrayOperand operand) {
  const Convolve& work = job.work;
  const Blocking& size = job.blocking;
  const int64_t n = std::min(size.n, work.n);
  if (operand == ArrayOperand::result) {
    const int64_t m = std::min(size.m, work.m());
    int64_t bytes = checked_product(std::array{m, n, sum_bytes});
    for (size_t index = 0; index < job.stage_operand_count(); ++index) {
      bytes = checked_add(bytes, result_like_parts(job, stage_operand(index), {0, m}, {0, n}).group_bytes);
    }
    return checked_multiply(size.groups, bytes);
  }
  if (!job.multiplies()) return 0;
  const bool is_input = operand == ArrayOperand::input;
  const Encoding& encoding = is_input ? work.input_encoding : work.filter_encoding;
  const Range rows = is_input
                         ? worst_range(most_input_pixels(work, size.m), size.m, encoding.block.rows, work.m())
                         : worst_range(n, n, encoding.block.rows, work.n);
  Range k{0, is_input ? most_input_channels(work, size.k) * work.taps() : std::min(size.k, work.k())};
  if (work.is_encoded()) k = worst_range(k.count, size.k, encoding.block.length * work.taps(), work.k());
  return checked_multiply(size.groups, operand_parts(work, is_input, rows, k).group_bytes);
}

bool promotes_in_runs(const Convolve& work) {
  const auto changes = [&](const Format& format, const Encoding& encoding) {
    return is_promoted_with_scales(format, encoding) &&
           (encoding.block.length != 0 ||
            (work.taps() > 1 && encoding.tables[Table::scales].at.strides[3] != 0));
  };
  return changes(*work.input.format, work.input_encoding) ||
         changes(*work.filter.format, work.filter_encoding);
}

int64_t channels_at_one_scale(const Convolve& work) {
  const int64_t length = std::gcd(work.input_encoding.block.length, work.filter_encoding.block.length);
  return length == 0 ? work.channels : std::min(length, work.channels);
}

int64_t run_channels(const Convolve& work) {
  const int64_t channels = channels_at_one_scale(work);
  const auto [longest, cut] = work.taps() == 1 ? std::pair(128, 128) : std::pair(32, 16);
  if (channels <= longest) return channels;
  return channels == work.channels ? cut : std::gcd<int64_t>(channels, cut);
}

int64_t terms_grain(const Convolve& work) {
  if (!work.is_encoded()) return 1;
  int64_t channels = promotes_in_runs(work) ? run_channels(work) : 1;
  for (const Encoding* encoding : {&work.input_encoding, &work.filter_encoding}) {
    if (encoding->is_packed) channels = std::lcm(channels, pack_size(encoding->code_bits()));
  }
  return channels * work.taps();
}

bool has_tables_in_runs(const Convolve& work) {
  const bool is_one_row = work.batch == 1 && work.rows.inputs == 1 && work.rows.taps == 1 &&
                          work.columns.taps == 1 && work.columns.stride == 1 && work.columns.padding == 0;
  return std::all_of(all_tables.begin(), all_tables.end(), [&](Table table) {
    const Shape& input = work.input_encoding.tables[table].at.strides;
    const Shape& filter = work.filter_encoding.tables[table].at.strides;
    return (!work.input_encoding.has(table) ||
            (input[3] == 0 ? input[1] == 0 || work.batch == 1
                           : work.input_encoding.block.rows == 1 || is_one_row)) &&
           (!work.filter_encoding.has(table) || filter[3] == 0 || filter[2] == 0 ||
            filter[2] / work.rows.taps / work.columns.taps == filter[3]);
  });
}

BankParts bank_parts(const Convolve& work, const Block& block, ArrayOperand operand) {
  const bool is_input = operand == ArrayOperand::input;
  return operand_parts(work, is_input, is_input ? input_pixels(work, block.m) : block.n, block.k);
}

BankParts bank_parts(const ArrayJob& job, const Block& block, ArrayOperand operand) {
  return operand < ArrayOperand::result ? bank_parts(job.work, block, operand)
                                        : result_like_parts(job, operand, block.m, block.n);
}

}  // namespace tilesim
