#include "isa/execute/convolve.hpp"

#include <cstring>
#include <vector>

#include "isa/execute/execute.hpp"
#include "isa/numerics/convert.hpp"
#include "support/parallel.hpp"

namespace tilesim {
namespace {

/// The values are unsigned, so that a sum wraps as it does in the hardware.
void decode_bank(const Format& /*int8*/, const std::byte* bank, int64_t zero_point,
                 std::vector<uint32_t>& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<uint32_t>(static_cast<int8_t>(bank[i]) - zero_point);
  }
}

void decode_bank(const Format& format, const std::byte* bank, int64_t /*zero_point*/,
                 std::vector<float>& values) {
  if (!values.empty()) to_float32(format, bank, values.data(), std::ssize(values));
}

template <class Number>
class BlockProduct {
 public:
  BlockProduct(const Convolve& work, const Block& block, const Banks& banks)
      : work_(work),
        block_(block),
        pixels_(input_pixels(work, block.m)),
        channels_(input_channels(work, block.k)),
        inputs_(pixels_.count * channels_.count),
        weights_(block.k.count * block.n.count) {
    decode_bank(*work.input.format, banks.input, work.input_zero_point, inputs_);
    std::vector<Number> by_filter(weights_.size());
    decode_bank(*work.filter.format, banks.filter, 0, by_filter);
    for (int64_t term = 0, next = 0; term < block.k.count; ++term) {
      for (int64_t filter = 0; filter < block.n.count; ++filter) {
        weights_[next++] = by_filter[filter * block.k.count + term];
      }
    }
  }

  void add_terms(int64_t pixel, std::span<Number> sums) const {
    const Slide& rows = work_.rows;
    const Slide& columns = work_.columns;
    const int64_t within = pixel % work_.image_outputs();
    const int64_t image = pixel / work_.image_outputs() * work_.image_inputs() - pixels_.begin;
    const int64_t top = within / columns.outputs * rows.stride - rows.padding;
    const int64_t left = within % columns.outputs * columns.stride - columns.padding;
    int64_t channel = 0;
    int64_t tap_row = block_.k.begin % work_.taps() / columns.taps;
    int64_t tap_column = block_.k.begin % columns.taps;
    for (const Number* weights = weights_.data(); weights != weights_.data() + weights_.size();
         weights += sums.size()) {
      const int64_t y = top + tap_row * rows.dilation;
      const int64_t x = left + tap_column * columns.dilation;
      const bool inside = y >= 0 && y < rows.inputs && x >= 0 && x < columns.inputs;
      const Number input = inside ? inputs_[channel * pixels_.count + image + y * columns.inputs + x] : 0;
      for (size_t filter = 0; filter < sums.size(); ++filter) sums[filter] += input * weights[filter];
      if (++tap_column < columns.taps) continue;
      tap_column = 0;
      if (++tap_row < rows.taps) continue;
      tap_row = 0;
      ++channel;
    }
  }

 private:
  const Convolve& work_;
  const Block& block_;
  Range pixels_;
  Range channels_;
  std::vector<Number> inputs_;
  std::vector<Number> weights_;  ///< The layout is [K][N].
};

template <class Number>
void accumulate(const Convolve& work, const Block& block, const Banks& banks) {
  const BlockProduct<Number> product(work, block, banks);
  const int64_t row_bytes = block.n.count * sum_bytes;
  const auto add_pixels = [&](int64_t begin, int64_t end) {
    std::vector<Number> sums(block.n.count);
    for (int64_t pixel = begin; pixel < end; ++pixel) {
      std::byte* stored = banks.result + pixel * row_bytes;
      if (block.k.begin == 0) std::memset(stored, 0, row_bytes);
      std::memcpy(sums.data(), stored, row_bytes);
      product.add_terms(block.m.begin + pixel, sums);
      std::memcpy(stored, sums.data(), row_bytes);
    }
  };
  constexpr int64_t fewest_macs_for_threads = 1 << 19;
  if (block.m.count * block.n.count * block.k.count < fewest_macs_for_threads) {
    return add_pixels(0, block.m.count);
  }
  parallel_for(block.m.count, add_pixels);
}

}  // namespace

TransferDescriptor descriptor_of(const Patch& patch, bool loads) {
  TransferDescriptor descriptor{patch.address, patch.bank_offset * patch.element_bytes, patch.element_bytes};
  if (!loads) std::swap(descriptor.source_address, descriptor.destination_address);
  const bool first_is_inner = patch.strides[0] == patch.element_bytes;
  for (const size_t axis : {first_is_inner ? 1 : 0, first_is_inner ? 0 : 1}) {
    const int64_t in_bank = patch.bank_strides.at(axis) * patch.element_bytes;
    const int64_t in_dram = patch.strides.at(axis);
    descriptor.axes.push_back(
        {loads ? in_dram : in_bank, loads ? in_bank : in_dram, {{.count = patch.counts.at(axis)}}});
  }
  return descriptor;
}

void accumulate_block(const Convolve& work, const Block& block, const Banks& banks) {
  if (work.input.format->is_float()) return accumulate<float>(work, block, banks);
  accumulate<uint32_t>(work, block, banks);
}

std::vector<std::byte> rounded_sums(const Convolve& work, const Block& block, const std::byte* bank) {
  const Format& format = *work.result.format;
  const int64_t count = block.m.count * block.n.count;
  std::vector<std::byte> codes(count * format.bytes());
  convert(wide_sums(*work.input.format), bank, format, codes.data(), count,
          {low_six_bits(work.scale.immediate)});
  return codes;
}

void execute_convolve(Convolve work, std::byte* dram) {
  work.scale = {read_scale(work.scale, dram)};
  const ArrayJob job{work, {std::max<int64_t>(work.image_outputs(), 256), 256, work.k()}};
  std::vector<std::byte> input(bank_bytes_needed(job, ArrayOperand::input));
  std::vector<std::byte> filter(bank_bytes_needed(job, ArrayOperand::filter));
  std::vector<std::byte> result(bank_bytes_needed(job, ArrayOperand::result));
  const Banks banks{input.data(), filter.data(), result.data()};
  for (int64_t step = 0; step < step_count(job); ++step) {
    const Block block = block_at(job, step);
    const auto copy = [&](ArrayOperand operand, std::byte* from, std::byte* to) {
      for_each_patch(work, block, operand,
                     [&](const Patch& patch) { deliver(descriptor_of(patch, from == dram), {from}, {to}); });
    };
    if (block.loads_input) copy(ArrayOperand::input, dram, banks.input);
    if (block.loads_filter) copy(ArrayOperand::filter, dram, banks.filter);
    accumulate_block(work, block, banks);
    copy(ArrayOperand::result, rounded_sums(work, block, banks.result).data(), dram);
  }
}

}  // namespace tilesim
