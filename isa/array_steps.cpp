#include "isa/array_steps.hpp"

#include <numeric>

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

}  // namespace

int64_t step_count(const ArrayJob& job) {
  const Convolve& work = job.work;
  return checked_product(std::array{work.groups, ceil_div(work.m(), job.blocking.m),
                                    ceil_div(work.n, job.blocking.n), ceil_div(work.k(), job.blocking.k)});
}

Block block_at(const ArrayJob& job, int64_t step) {
  const auto& [work, size] = job;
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
  return {step / k_blocks / group_blocks,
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
  const auto& [work, size] = job;
  const int64_t n = std::min(size.n, work.n);
  if (operand == ArrayOperand::result) {
    return checked_product(std::array{std::min(size.m, work.m()), n, sum_bytes});
  }
  if (operand == ArrayOperand::filter) {
    return checked_product(std::array{n, std::min(size.k, work.k()), work.filter.format->bytes()});
  }
  return checked_product(std::array{most_input_pixels(work, size.m), most_input_channels(work, size.k),
                                    work.input.format->bytes()});
}

}  // namespace tilesim
