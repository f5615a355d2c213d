#include "models/cost/compute_cost.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "support/dispatch.hpp"

namespace tilesim {
namespace {

/// Rows too short for the pipelined loop take slower paths of their own.
int64_t row_slots(int64_t position_slots, const KernelOverheads& overheads, int64_t positions) {
  if (positions == 0) return 0;
  const int64_t short_row = positions == 1 ? overheads.row_of_one_slots : overheads.row_of_two_slots;
  return overheads.row_slots + (positions <= 2 ? short_row : 0) + positions * position_slots;
}

/// Workers split the positions evenly and in order, and restart the pipeline at the end of each row.
int64_t slowest_worker_slots(const TileConfig& tiles, int64_t position_slots,
                             const KernelOverheads& overheads, int64_t positions, int64_t row_length) {
  const auto slots = [&](int64_t count) { return row_slots(position_slots, overheads, count); };
  if (row_length == positions) {
    return overheads.worker_slots +
           std::max(slots(positions / tiles.workers), slots(ceil_div(positions, tiles.workers)));
  }
  int64_t slowest = 0;
  for (int64_t worker = 0, first = 0; worker < tiles.workers; ++worker) {
    const int64_t end = (worker + 1) * positions / tiles.workers;
    const int64_t head = std::min(end, round_up(first, row_length)) - first;
    const int64_t rest = end - first - head;
    slowest =
        std::max(slowest, slots(head) + rest / row_length * slots(row_length) + slots(rest % row_length));
    first = end;
  }
  return overheads.worker_slots + slowest;
}

/// Returns the cycles of one weight block: its loads, and the way of all positions through it.
int64_t block_cycles(const TileConfig& tiles, const MatrixMode& mode, const KernelOverheads& overheads,
                     const OperandBits& bits, int64_t positions, int64_t row_length) {
  const auto load_cycles = [&](int64_t vectors, double bits_each, int64_t bytes_per_cycle) {
    return whole_cycles(real(mode.block_inputs) * real(vectors) * bits_each / real(8 * bytes_per_cycle));
  };
  const int64_t passes = tiles.pass_positions > 0 ? ceil_div(positions, tiles.pass_positions) : 1;
  const int64_t weight_load = load_cycles(tiles.block_outputs(mode), bits.weight, tiles.weight_load_bytes);
  const int64_t feed =
      tiles.input_load_bytes > 0 ? load_cycles(positions, bits.input, tiles.input_load_bytes) : 0;
  const int64_t streaming = tiles.slot_cycles() * slowest_worker_slots(tiles, mode.slots_per_position,
                                                                       overheads, positions, row_length);
  return passes * (overheads.pass_cycles + weight_load) + std::max(streaming, feed);
}

bool has_block(const TileConfig& tiles, const MatrixMode& mode, const Matrix& matrix) {
  if (!matrix.lanes.are_used()) {
    return mode.block_inputs == matrix.block_inputs && tiles.block_outputs(mode) == matrix.block_outputs;
  }
  return matrix.block_inputs == matrix.block_outputs &&
         matrix.lanes.groups * matrix.block_inputs == tiles.lane_count(mode) &&
         matrix.lanes.taps <= tiles.lane_taps(mode);
}

int64_t column_step_of(const Matrix& matrix) {
  const int64_t tap_stride = std::abs(matrix.input.strides[5]);
  return tap_stride == 0 ? 1 : std::max<int64_t>(ceil_div(std::abs(matrix.input.strides[3]), tap_stride), 1);
}

MatrixKernel kernel_of(const Matrix& matrix) {
  const MatrixShape& n = matrix.shape;
  LoopNest positions(0);
  positions.wrap(n.columns, matrix.input.strides[3], matrix.partials.strides[3]);
  positions.wrap(n.rows, matrix.input.strides[2], matrix.partials.strides[2]);
  positions.wrap(n.batch, matrix.input.strides[1], matrix.partials.strides[1]);
  return n.taps() == 1 && positions.depth() <= 1 ? MatrixKernel::pointwise : MatrixKernel::windowed;
}

int64_t matrix_unit_cycles(const TileConfig& tiles, const Matrix& matrix) {
  const MatrixMode* mode = mode_of(tiles, matrix);
  ensure(mode != nullptr, "the matrix unit offers the instruction's mode");
  return encoding_cycles(tiles, *mode, matrix, matrix.shape) +
         (matrix.lanes.are_used()
              ? lane_cycles(tiles, *mode, matrix.shape, matrix.lanes, column_step_of(matrix))
              : matrix_cycles(tiles, *mode, kernel_of(matrix), matrix.shape, matrix.accumulate,
                              operand_bits(matrix, matrix.shape)));
}

}  // namespace

int64_t matrix_cycles(const TileConfig& tiles, const MatrixMode& mode, MatrixKernel kernel,
                      const MatrixShape& shape, bool accumulate, std::optional<OperandBits> bits) {
  const bool windowed = kernel == MatrixKernel::windowed;
  const KernelOverheads& overheads = windowed ? mode.windowed : mode.pointwise;
  const int64_t outputs = tiles.block_outputs(mode);
  const int64_t positions = round_up(shape.m(), tiles.position_block);
  const double plain_bits = real(8 * mode.operand_bytes());
  const int64_t pass =
      block_cycles(tiles, mode, overheads, bits.value_or(OperandBits{plain_bits, plain_bits}), positions,
                   windowed ? shape.columns : positions);
  const bool clears = overheads.clears_partials && !accumulate;
  const int64_t clearing = clears ? local_move_cycles(tiles, positions, outputs * mode.partials->bytes()) : 0;
  const int64_t kernel_row = overheads.kernel_row_cycles + checked_multiply(shape.kernel_columns, pass);
  const int64_t out_block = overheads.out_block_cycles + clearing +
                            checked_multiply(shape.in_blocks * shape.kernel_rows, kernel_row);
  return overheads.launch_cycles +
         checked_multiply(shape.groups, shape.in_blocks * overheads.in_block_cycles +
                                            checked_multiply(shape.out_blocks, out_block));
}

OperandBits operand_bits(const Matrix& matrix, const MatrixShape& shape) {
  const auto bits_of = [&](const Format& format, const Encoding& encoding) {
    if (is_widened(format, encoding)) return real(8 * format.bytes());
    return code_bits(format, encoding) +
           table_bits(encoding, shape.taps() * shape.in_blocks * matrix.block_inputs);
  };
  return {bits_of(*matrix.input_format, matrix.input_encoding),
          bits_of(*matrix.weight_format, matrix.weight_encoding)};
}

int64_t encoding_cycles(const TileConfig& tiles, const MatrixMode& mode, const Matrix& matrix,
                        const MatrixShape& shape) {
  if (!matrix.is_encoded()) return 0;
  const int64_t channels = checked_product(std::array{shape.groups, shape.in_blocks, matrix.block_inputs});
  const int64_t outputs = shape.out_blocks * matrix.block_outputs;
  int64_t cycles = 0;
  if (is_widened(*matrix.input_format, matrix.input_encoding)) {
    cycles += widening_cycles(tiles, matrix.input_encoding, *matrix.input_format,
                              checked_multiply(channels, shape.m()));
  }
  if (is_widened(*matrix.weight_format, matrix.weight_encoding)) {
    cycles += widening_cycles(tiles, matrix.weight_encoding, *matrix.weight_format,
                              checked_product(std::array{channels, outputs, shape.taps()}));
  }
  const auto lacks_hardware = [&](const Format& format, const Encoding& encoding) {
    return is_promoted_with_scales(format, encoding) && !format.is_scaled() && mode.scale_block == 0;
  };
  if (lacks_hardware(*matrix.input_format, matrix.input_encoding) ||
      lacks_hardware(*matrix.weight_format, matrix.weight_encoding)) {
    const int64_t runs =
        ceil_div(shape.in_blocks * matrix.block_inputs * shape.taps(), terms_at_one_scale(matrix, shape));
    cycles += scaling_cycles(tiles, checked_product(std::array{runs, shape.groups, shape.m(), outputs}));
  }
  return cycles;
}

int64_t lane_cycles(const TileConfig& tiles, const MatrixMode& mode, const MatrixShape& shape,
                    const Lanes& lanes, int64_t column_step) {
  const LaneKernel& kernel = tiles.lanes;
  // Each lane and tap needs a unit, and the window also slides over the inputs that a stride skips.
  const int64_t rounds = ceil_div(tiles.lane_count(mode) * lanes.taps, tiles.block_outputs(mode));
  const int64_t position_slots = rounds * (lanes.taps > 1 ? column_step : 1);
  const KernelOverheads overheads{.worker_slots = kernel.worker_slots,
                                  .row_slots = kernel.row_slots + rounds * kernel.fill_positions};
  const int64_t pass =
      kernel.pass_cycles +
      tiles.slot_cycles() * slowest_worker_slots(tiles, position_slots, overheads, shape.m(), shape.columns);
  return kernel.launch_cycles +
         checked_product(std::array{ceil_div(shape.groups, lanes.groups), shape.in_blocks, shape.out_blocks,
                                    shape.kernel_rows, ceil_div(shape.kernel_columns, lanes.taps), pass});
}

int64_t matrix_hardware_cycles(const TileConfig& tiles, const Matrix& matrix) {
  MatrixMode mode = *mode_of(tiles, matrix);
  mode.pointwise = {};
  return matrix_cycles(tiles, mode, MatrixKernel::pointwise, matrix.shape, true,
                       operand_bits(matrix, matrix.shape));
}

SoftwareCycles matrix_software_cycles(const TileConfig& tiles, const Matrix& matrix) {
  const MatrixMode& mode = *mode_of(tiles, matrix);
  const int64_t launch =
      (kernel_of(matrix) == MatrixKernel::windowed ? mode.windowed : mode.pointwise).launch_cycles;
  return {tiles.dispatch_cycles + launch,
          matrix_unit_cycles(tiles, matrix) - matrix_hardware_cycles(tiles, matrix) - launch};
}

const MatrixMode* mode_of(const TileConfig& tiles, const Matrix& matrix) {
  const bool are_integers = !matrix.input_format->is_float() && !matrix.weight_format->is_float();
  const bool scales_integers = are_integers && matrix.partials_format == &formats::float32;
  const MatrixMode* mode = tiles.find_mode(*matrix.input_format, *matrix.weight_format,
                                           scales_integers ? formats::int32 : *matrix.partials_format);
  return mode != nullptr && has_block(tiles, *mode, matrix) ? mode : nullptr;
}

int64_t instruction_cycles(const TileConfig& tiles, const Operation& operation) {
  const auto dispatched = [&](int64_t cycles) { return tiles.dispatch_cycles + cycles; };
  return dispatch(
      operation,
      // The barrier, the exchange and the DMA charge for these.
      [](const OneOf<Sync, Transfer, Wait> auto&) { return int64_t{0}; },
      [](const OneOf<Convolve, ArrayJob> auto&) -> int64_t {
        unreachable("only the host runs a whole convolution");
      },
      [&](const Fill& fill) {
        const LoopNest loops(fill.shape, fill.destination.strides, fill.destination.strides,
                             fill.element_bytes);
        return dispatched(fill_cycles(tiles, loops.run_count(), loops.run_bytes()));
      },
      [&](const Copy& copy) { return dispatched(copy_cycles(tiles, copy)); },
      [&](const Cast& cast) { return dispatched(cast_cycles(tiles, *cast.from, *cast.to, cast.count)); },
      [&](const BlockCast& cast) { return dispatched(block_cast_cycles(tiles, cast)); },
      [&](const MatrixEpilogue& epilogue) { return dispatched(epilogue_cycles(tiles, epilogue)); },
      [&](const Map& map) { return dispatched(map_cycles(tiles, map)); },
      [&](const Reduce& reduce) { return dispatched(reduce_cycles(tiles, reduce)); },
      [&](const Lookup& lookup) { return dispatched(lookup_cycles(tiles, lookup)); },
      [&](const Transform& transform) { return dispatched(transform_cycles(tiles, transform)); },
      [&](const Matrix& matrix) { return dispatched(matrix_unit_cycles(tiles, matrix)); });
}

}  // namespace tilesim
