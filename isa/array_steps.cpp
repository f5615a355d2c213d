#include "isa/array_steps.hpp"

#include <numeric>

namespace tilesim {
namespace {

Range part_of(int64_t extent, int64_t size, int64_t index) {
  return {index * size, std::min(size, extent - index * size)};
}

/// The input pixel under one tap of an output pixel, moved on by `beyond` columns. Padding counts as the
/// nearest end of the row, or of the image.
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
  return checked_product(std::array{work.groups, ceil_div(work.pixels(), job.blocking.pixels),
                                    ceil_div(work.filters, job.blocking.filters),
                                    ceil_div(work.terms(), job.blocking.terms)});
}

Block block_at(const ArrayJob& job, int64_t step) {
  const auto& [work, size] = job;
  const int64_t term_blocks = ceil_div(work.terms(), size.terms);
  const int64_t pixel_blocks = ceil_div(work.pixels(), size.pixels);
  const int64_t filter_blocks = ceil_div(work.filters, size.filters);
  const int64_t inner_blocks = size.filters_outermost ? pixel_blocks : filter_blocks;
  const int64_t group_blocks = pixel_blocks * filter_blocks;
  const int64_t index = step / term_blocks % group_blocks;
  const int64_t inner = index % inner_blocks;
  const int64_t outer = index / inner_blocks;
  const bool loads_inner = term_blocks > 1 || inner_blocks > 1 || outer == 0;
  const bool loads_outer = term_blocks > 1 || inner == 0;
  return {step / term_blocks / group_blocks,
          part_of(work.pixels(), size.pixels, size.filters_outermost ? inner : outer),
          part_of(work.filters, size.filters, size.filters_outermost ? outer : inner),
          part_of(work.terms(), size.terms, step % term_blocks),
          size.filters_outermost ? loads_inner : loads_outer,
          size.filters_outermost ? loads_outer : loads_inner};
}

Range input_pixels(const Convolve& work, const Range& pixels) {
  const int64_t first = pixel_under(work, pixels.begin, 0, 0, 0);
  const int64_t end = pixel_under(work, pixels.end() - 1, work.rows.taps - 1, work.columns.taps - 1, 1);
  return {first, std::max<int64_t>(end - first, 0)};
}

Range input_channels(const Convolve& work, const Range& terms) {
  const int64_t first = terms.begin / work.taps();
  return {first, ceil_div(terms.end(), work.taps()) - first};
}

int64_t most_input_pixels(const Convolve& work, int64_t block_pixels) {
  // The blocks fall on the images alike again after this many.
  const int64_t period = work.image_outputs() / std::gcd(work.image_outputs(), block_pixels);
  const bool is_one_row = work.batch == 1 && work.rows.outputs == 1 && work.columns.padding == 0;
  const int64_t blocks = is_one_row ? 1 : std::min(period, ceil_div(work.pixels(), block_pixels));
  int64_t most = 0;
  for (int64_t index = 0; index < blocks; ++index) {
    most = std::max(most, input_pixels(work, part_of(work.pixels(), block_pixels, index)).count);
  }
  return most;
}

int64_t most_input_channels(const Convolve& work, int64_t block_terms) {
  const int64_t latest_start = work.taps() - std::gcd(work.taps(), block_terms);
  return std::min(work.channels, ceil_div(latest_start + block_terms, work.taps()));
}

int64_t bank_bytes_needed(const ArrayJob& job, ArrayOperand operand) {
  const auto& [work, size] = job;
  const int64_t filters = std::min(size.filters, work.filters);
  if (operand == ArrayOperand::result) {
    return checked_product(std::array{std::min(size.pixels, work.pixels()), filters, sum_bytes});
  }
  if (operand == ArrayOperand::filter) {
    return checked_product(
        std::array{filters, std::min(size.terms, work.terms()), work.filter.format->bytes()});
  }
  return checked_product(std::array{most_input_pixels(work, size.pixels),
                                    most_input_channels(work, size.terms), work.input.format->bytes()});
}

}  // namespace tilesim
