#include <vector>

#include "isa/execute_matrix.hpp"
#include "isa/numerics/convert.hpp"

namespace tilesim {
namespace {

int64_t offset_of(const Strided& operand, std::initializer_list<int64_t> index) {
  int64_t offset = 0;
  const int64_t* stride = operand.strides.data();
  for (const int64_t steps : index) offset += steps * *stride++;
  return offset;
}

float value_at(const Format& format, const std::byte* code) {
  return static_cast<float>(decode(format, load_code(format, code)));
}

struct OutputIndex {
  int64_t group, image, row, column, channel;
};

struct Factors {
  std::vector<float> inputs;
  std::vector<float> weights;
};

/// With zeros for the taps that fill a block of lanes.
void append_block(const Matrix& matrix, const OutputIndex& at, int64_t block, const std::byte* sram,
                  Factors& factors) {
  const MatrixShape& n = matrix.shape;
  const auto append = [&](const Format& format, const Strided& operand, std::initializer_list<int64_t> index,
                          std::vector<float>& values) {
    const bool is_tap = *(index.end() - 1) < n.kernel_columns;
    for (int64_t i = block * matrix.block_inputs; i < (block + 1) * matrix.block_inputs; ++i) {
      values.push_back(
          is_tap ? value_at(format, sram + (operand.address + offset_of(operand, index) + i * format.bytes()))
                 : 0);
    }
  };
  for (int64_t y = 0; y < n.kernel_rows; ++y) {
    for (int64_t x = 0; x < round_up(n.kernel_columns, matrix.lanes.taps); ++x) {
      append(*matrix.input_format, matrix.input, {at.group, at.image, at.row, at.column, y, x},
             factors.inputs);
      append(*matrix.weight_format, matrix.weights, {at.group, at.channel, y, x}, factors.weights);
    }
  }
}

void compute_output(const Matrix& matrix, const OutputIndex& at, std::byte* sram, const MacRecord& mac) {
  const Format& format = *matrix.partials_format;
  std::byte* stored = sram + matrix.partials.address + at.channel * format.bytes() +
                      offset_of(matrix.partials, {at.group, at.image, at.row, at.column});
  float partial = matrix.accumulate ? value_at(format, stored) : 0;
  const int64_t run = in_blocks_at_one_scale(matrix);
  for (int64_t first = 0; first < matrix.shape.in_blocks; first += run) {
    Factors factors;
    for (int64_t block = first; block < first + run; ++block) append_block(matrix, at, block, sram, factors);
    const auto& scales = matrix.scale.in_memory;
    const int64_t scale =
        read_scale(matrix.scale, sram, scales ? offset_of(*scales, {at.group, at.channel, first}) : 0);
    partial = accumulate(
        mac, {matrix.input_format, matrix.weight_format, &format, matrix.block_inputs * matrix.lanes.taps},
        partial, factors.inputs, factors.weights, low_six_bits(scale));
  }
  store_code(format, encode(format, partial), stored);
}

}  // namespace

void execute_by_definition(const Matrix& matrix, std::byte* sram, const MacUnit& mac) {
  const MatrixShape& n = matrix.shape;
  const MacRecord record = mac.record_for(*matrix.input_format, *matrix.weight_format);
  for (int64_t group = 0; group < n.groups; ++group) {
    for (int64_t position = 0; position < n.positions(); ++position) {
      for (int64_t channel = 0; channel < matrix.out_channels(); ++channel) {
        const int64_t row = position / n.columns;
        compute_output(matrix, {group, row / n.rows, row % n.rows, position % n.columns, channel}, sram,
                       record);
      }
    }
  }
}

}  // namespace tilesim
