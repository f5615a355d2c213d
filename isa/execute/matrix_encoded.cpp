// Executes a matrix instruction whose operands are packed, scaled or integers.
#include <algorithm>

#include "isa/accesses.hpp"
#include "isa/execute/execute.hpp"
#include "isa/execute/matrix.hpp"
#include "isa/execute/opened.hpp"

namespace tilesim {
namespace {

/// Describes one operand's rows: the positions of the input, or the output channels of the weights.
struct OperandRows {
  const Format& unit_format;
  const Encoding& encoding;
  const Strided& at;
  Shape shape;  ///< These axes lie between the group and the taps. Blocks have their rows along the last.
  int64_t zero_point;
};

class OperandGatherer {
 public:
  OperandGatherer(const Matrix& matrix, const OperandRows& operand, const std::byte* sram)
      : matrix_(matrix),
        n_(matrix.shape),
        operand_(operand),
        sram_(sram),
        opener_(operand.unit_format, operand.encoding, operand.zero_point),
        taps_(n_.kernel_rows * round_up(n_.kernel_columns, matrix.lanes.taps)),
        run_(terms_at_one_scale(matrix, n_)),
        channels_(taps_ > 1 ? matrix.in_channels() : 0) {}

  int64_t depth() const { return taps_ * matrix_.in_channels(); }

  void gather(int64_t group, OpenedOperand& opened) {
    opened.rows = element_count(operand_.shape);
    opened.values.resize(opened.rows * depth());
    if (taps_ > n_.taps()) std::fill(opened.values.begin(), opened.values.end(), 0.0F);
    opened.scales.assign(opener_.keeps_scales() ? ceil_div(depth(), run_) * opened.rows : 0, 0.0F);
    Shape index = concatenated({group}, Shape(operand_.shape.size() + 2));
    for (int64_t row = 0; row < opened.rows; ++row) {
      for (int64_t tap = 0; tap < n_.taps(); ++tap) {
        index.end()[-2] = tap / n_.kernel_columns;
        index.back() = tap % n_.kernel_columns;
        gather_tap(index, row, opened);
      }
      for (size_t axis = operand_.shape.size(); axis > 0 && ++index[axis] == operand_.shape[axis - 1];
           --axis) {
        index[axis] = 0;
      }
    }
  }

 private:
  const std::byte* address_of(const Strided& at, const Shape& index, int64_t rows_of_entry) const {
    int64_t address = at.address.offset;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      address += index[axis] / (axis == operand_.shape.size() ? rows_of_entry : 1) * at.strides[axis];
    }
    return sram_ + address;
  }

  /// The terms go by input block, then by tap, and then by channel.
  void gather_tap(const Shape& index, int64_t row, OpenedOperand& opened) {
    PerTable<const std::byte*> tables;
    PerTable<int64_t> strides;
    for (const Table table : all_tables) {
      if (!operand_.encoding.has(table)) continue;
      tables[table] = address_of(operand_.encoding.tables[table].at, index, operand_.encoding.block.rows);
      strides[table] = operand_.encoding.tables[table].at.strides.back();
    }
    const std::span<float> terms = std::span(opened.values).subspan(row * depth(), depth());
    opener_.open(address_of(operand_.at, index, 1), tables, strides, 0,
                 taps_ > 1 ? std::span(channels_) : terms);
    const int64_t tap = index.end()[-2] * (taps_ / n_.kernel_rows) + index.back();
    const int64_t inputs = matrix_.block_inputs;
    for (int64_t block = 0; block < n_.in_blocks; ++block) {
      const int64_t first = (block * taps_ + tap) * inputs;
      if (taps_ > 1) std::copy_n(&channels_[block * inputs], inputs, &terms[first]);
      for (int64_t run = ceil_div(first, run_); opener_.keeps_scales() && run * run_ < first + inputs;
           ++run) {
        opened.scales[run * opened.rows + row] = opener_.scale_at(block * inputs + run * run_ - first);
      }
    }
  }

  const Matrix& matrix_;
  const MatrixShape& n_;
  const OperandRows& operand_;
  const std::byte* sram_;
  RowOpener opener_;
  int64_t taps_;  ///< These include the taps that only pad a block of lanes.
  int64_t run_;
  std::vector<float> channels_;
};

std::vector<int> log2_scales_of(const Matrix& matrix, const std::byte* sram, int64_t group) {
  std::vector<int> scales(matrix.out_channels());
  const Shape strides = matrix.scale.in_memory ? matrix.scale.in_memory->strides : Shape(2);
  for (int64_t channel = 0; channel < std::ssize(scales); ++channel) {
    scales[channel] = low_six_bits(read_scale(matrix.scale, sram, group * strides[0] + channel * strides[1]));
  }
  return scales;
}

}  // namespace

void execute_encoded(const Matrix& matrix, std::byte* sram, const MacUnit& mac, ArithmeticUnits* units) {
  thread_local OpenedOperand inputs;
  thread_local OpenedOperand weights;
  const MatrixShape& n = matrix.shape;
  const OperandRows input_rows{*matrix.input_format,
                               matrix.input_encoding,
                               matrix.input,
                               {n.batch, n.rows, n.columns},
                               matrix.input_zero_point};
  const OperandRows weight_rows{
      *matrix.weight_format, matrix.weight_encoding, matrix.weights, {matrix.out_channels()}, 0};
  OperandGatherer input_gatherer(matrix, input_rows, sram);
  OperandGatherer weight_gatherer(matrix, weight_rows, sram);
  const DotFormats formats{&matrix.input_format->element(), &matrix.weight_format->element(),
                           matrix.partials_format, matrix.block_inputs * matrix.lanes.taps};
  const Access access = partials_access(matrix);
  const Shape dense_strides = dense(0, access.shape, access.item_bytes).strides;
  std::vector<std::byte> partials(element_count(access.shape) * access.item_bytes);
  std::byte* const stored = sram + matrix.partials.address.offset;
  if (matrix.accumulate) {
    LoopNest(access.shape, access.at.strides, dense_strides, access.item_bytes).copy(stored, partials.data());
  }
  for (int64_t group = 0; group < n.groups; ++group) {
    input_gatherer.gather(group, inputs);
    weight_gatherer.gather(group, weights);
    multiply_opened(mac.record_for(*formats.inputs, *formats.weights),
                    {formats, input_gatherer.depth(), terms_at_one_scale(matrix, n), inputs, weights,
                     log2_scales_of(matrix, sram, group)},
                    &partials[group * dense_strides[0]], units);
  }
  LoopNest(access.shape, dense_strides, access.at.strides, access.item_bytes).copy(partials.data(), stored);
}

}  // namespace tilesim
