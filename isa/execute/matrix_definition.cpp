#include <algorithm>
#include <vector>

#include "isa/execute/matrix.hpp"
#include "isa/numerics/convert.hpp"

namespace tilesim {
namespace {

int64_t offset_of(const Strided& operand, std::initializer_list<int64_t> index) {
  int64_t offset = 0;
  const int64_t* stride = operand.strides.data();
  for (const int64_t steps : index) offset += steps * *stride++;
  return offset;
}

/// Locates one output by its row-major index over the groups, the positions and the channels.
class Output {
 public:
  Output(const Matrix& matrix, std::byte* sram, int64_t index)
      : matrix_(matrix),
        sram_(sram),
        channel_(index % matrix.out_channels()),
        column_(index / matrix.out_channels() % matrix.shape.columns),
        row_(index / matrix.out_channels() / matrix.shape.columns % matrix.shape.rows),
        image_(index / matrix.out_channels() / matrix.shape.columns / matrix.shape.rows % matrix.shape.batch),
        group_(index / matrix.out_channels() / matrix.shape.m()) {}

  std::byte* partial() const {
    return sram_ + matrix_.partials.address.offset + channel_ * matrix_.partials_format->bytes() +
           offset_of(matrix_.partials, {group_, image_, row_, column_});
  }

  /// Gathers the dot product over the input blocks, from `first_block` on, that have the same scale.
  DotCodes dot_product(int64_t first_block) const {
    const auto& scales = matrix_.scale.in_memory;
    const int64_t scale =
        read_scale(matrix_.scale, sram_, scales ? offset_of(*scales, {group_, channel_, first_block}) : 0);
    DotCodes dot{.log2_scale = low_six_bits(scale)};
    if (matrix_.accumulate || first_block > 0) dot.partial = load_code(*matrix_.partials_format, partial());
    for (int64_t block = first_block; block < first_block + in_blocks_at_one_scale(matrix_); ++block) {
      for (int64_t y = 0; y < matrix_.shape.kernel_rows; ++y) {
        for (int64_t x = 0; x < round_up(matrix_.shape.kernel_columns, matrix_.lanes.taps); ++x) {
          append(*matrix_.input_format, matrix_.input, {group_, image_, row_, column_, y, x}, block,
                 dot.inputs);
          append(*matrix_.weight_format, matrix_.weights, {group_, channel_, y, x}, block, dot.weights);
        }
      }
    }
    return dot;
  }

 private:
  /// Appends one block's codes. Taps beyond the kernel row, which only pad a block of lanes, give zeros.
  void append(const Format& format, const Strided& operand, std::initializer_list<int64_t> index,
              int64_t block, std::vector<uint32_t>& codes) const {
    const bool is_tap = *(index.end() - 1) < matrix_.shape.kernel_columns;
    const int64_t address = operand.address.offset + offset_of(operand, index);
    for (int64_t i = block * matrix_.block_inputs; i < (block + 1) * matrix_.block_inputs; ++i) {
      codes.push_back(is_tap ? load_code(format, sram_ + address + i * format.bytes()) : 0);
    }
  }

  const Matrix& matrix_;
  std::byte* sram_;
  int64_t channel_, column_, row_, image_, group_;
};

}  // namespace

void execute_by_definition(const Matrix& matrix, std::byte* sram, const MacUnit& mac,
                           ArithmeticUnits& units) {
  constexpr int64_t outputs_at_once = 1024;
  const MacRecord record = mac.record_for(*matrix.input_format, *matrix.weight_format);
  const DotFormats formats{matrix.input_format, matrix.weight_format, matrix.partials_format,
                           matrix.block_inputs * matrix.lanes.taps};
  const int64_t outputs = matrix.shape.groups * matrix.shape.m() * matrix.out_channels();
  for (int64_t block = 0; block < matrix.shape.in_blocks; block += in_blocks_at_one_scale(matrix)) {
    for (int64_t first = 0; first < outputs; first += outputs_at_once) {
      std::vector<DotCodes> dots(std::min(outputs_at_once, outputs - first));
      for (int64_t i = 0; i < std::ssize(dots); ++i) {
        dots[i] = Output(matrix, sram, first + i).dot_product(block);
      }
      units.multiply(record, formats, dots);
      for (int64_t i = 0; i < std::ssize(dots); ++i) {
        store_code(*formats.partials, dots[i].partial, Output(matrix, sram, first + i).partial());
      }
    }
  }
}

}  // namespace tilesim
