#include "models/arch/compute_cost.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "support/overloaded.hpp"

namespace tilesim {
namespace {

/// Work is dealt out in whole steps, and every worker has a turn while the busiest has one.
int64_t shared_among_workers(const TileConfig& tiles, int64_t steps) {
  return ceil_div(steps, tiles.workers) * tiles.slot_cycles();
}

/// Rows too short for the pipelined loop take slower paths of their own.
int64_t row_slots(const MatrixMode& mode, const KernelOverheads& overheads, int64_t positions) {
  if (positions == 0) return 0;
  const int64_t short_row = positions == 1 ? overheads.row_of_one_slots : overheads.row_of_two_slots;
  return overheads.row_slots + (positions <= 2 ? short_row : 0) + positions * mode.slots_per_position;
}

/// Workers take equal shares of the positions in order, and restart the pipeline at each end of a row.
int64_t slowest_worker_slots(const TileConfig& tiles, const MatrixMode& mode,
                             const KernelOverheads& overheads, int64_t positions, int64_t row_length) {
  const auto slots = [&](int64_t count) { return row_slots(mode, overheads, count); };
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

int64_t local_move_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes) {
  return shared_among_workers(tiles, runs * ceil_div(run_bytes, tiles.vector.bytes_per_cycle));
}

MatrixKernel kernel_of(const Matrix& matrix) {
  const MatrixShape& n = matrix.shape;
  LoopNest positions(0);
  positions.wrap(n.columns, matrix.input.strides[3], matrix.partials.strides[3]);
  positions.wrap(n.rows, matrix.input.strides[2], matrix.partials.strides[2]);
  positions.wrap(n.batch, matrix.input.strides[1], matrix.partials.strides[1]);
  return n.taps() == 1 && positions.depth() <= 1 ? MatrixKernel::pointwise : MatrixKernel::windowed;
}

double casts_per_cycle(const VectorUnit& unit, const Format& from, const Format& to) {
  const int narrow = std::min(from.bits, to.bits);
  const int wide = std::max(from.bits, to.bits);
  if (!from.is_float() || !to.is_float() || wide > 32) return unit.other_casts_per_cycle;
  if (narrow > 8) return unit.casts_16_32_per_cycle;
  return wide == 16 ? unit.casts_8_16_per_cycle : unit.casts_8_32_per_cycle;
}

}  // namespace

int64_t matrix_cycles(const TileConfig& tiles, const MatrixMode& mode, MatrixKernel kernel,
                      const MatrixShape& shape, bool accumulate) {
  const bool windowed = kernel == MatrixKernel::windowed;
  const KernelOverheads& overheads = windowed ? mode.windowed : mode.pointwise;
  const int64_t outputs = tiles.block_outputs(mode);
  const int64_t positions = shape.positions();
  const int64_t weight_load =
      ceil_div(mode.block_inputs * outputs * mode.operand_bytes(), tiles.weight_load_bytes);
  const int64_t streaming = tiles.slot_cycles() * slowest_worker_slots(tiles, mode, overheads, positions,
                                                                       windowed ? shape.columns : positions);
  const int64_t pass = overheads.pass_cycles + weight_load + streaming;
  const bool clears = overheads.clears_partials && !accumulate;
  const int64_t clearing = clears ? local_move_cycles(tiles, positions, outputs * mode.partials->bytes()) : 0;
  const int64_t kernel_row = overheads.kernel_row_cycles + checked_multiply(shape.kernel_columns, pass);
  const int64_t out_block = overheads.out_block_cycles + clearing +
                            checked_multiply(shape.in_blocks * shape.kernel_rows, kernel_row);
  return overheads.launch_cycles +
         checked_multiply(shape.groups, shape.in_blocks * overheads.in_block_cycles +
                                            checked_multiply(shape.out_blocks, out_block));
}

int64_t fill_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes) {
  return tiles.vector.fill_launch_cycles + local_move_cycles(tiles, runs, run_bytes);
}

int64_t copy_cycles(const TileConfig& tiles, int64_t runs, int64_t run_bytes) {
  return tiles.vector.copy_launch_cycles + local_move_cycles(tiles, runs, run_bytes);
}

int64_t cast_cycles(const TileConfig& tiles, const Format& from, const Format& to, int64_t count) {
  const double steps = std::ceil(static_cast<double>(count) / casts_per_cycle(tiles.vector, from, to));
  return tiles.vector.cast_launch_cycles + shared_among_workers(tiles, static_cast<int64_t>(steps));
}

int64_t reduce_cycles(const TileConfig& tiles, const Format& from, int64_t outputs, int64_t terms) {
  const VectorUnit& unit = tiles.vector;
  const int64_t vectors = ceil_div(outputs * from.bytes(), unit.reduce_vector_bytes);
  return unit.reduce_launch_cycles +
         checked_multiply(shared_among_workers(tiles, vectors),
                          unit.reduce_vector_slots + terms * unit.reduce_term_slots);
}

const MatrixMode* mode_of(const TileConfig& tiles, const Matrix& matrix) {
  const MatrixMode* mode =
      tiles.find_mode(*matrix.input_format, *matrix.weight_format, *matrix.partials_format);
  const bool same_block = mode != nullptr && mode->block_inputs == matrix.block_inputs &&
                          tiles.block_outputs(*mode) == matrix.block_outputs;
  return same_block ? mode : nullptr;
}

int64_t instruction_cycles(const TileConfig& tiles, const Operation& operation) {
  return std::visit(
      Overloaded{[](const Sync&) { return int64_t{0}; }, [](const Transfer&) { return int64_t{0}; },
                 [&](const Fill& fill) {
                   const LoopNest loops(fill.shape, fill.destination.strides, fill.destination.strides,
                                        fill.element_bytes);
                   return fill_cycles(tiles, loops.run_count(), loops.run_bytes());
                 },
                 [&](const Copy& copy) {
                   const LoopNest loops(copy.shape, copy.source.strides, copy.destination.strides,
                                        copy.element_bytes);
                   return copy_cycles(tiles, loops.run_count(), loops.run_bytes());
                 },
                 [&](const Cast& cast) { return cast_cycles(tiles, *cast.from, *cast.to, cast.count); },
                 [&](const Reduce& reduce) {
                   const int64_t terms = reduce.depth + (reduce.bias_format != nullptr ? 1 : 0);
                   return reduce_cycles(tiles, *reduce.from, element_count(reduce.shape), terms);
                 },
                 [&](const Matrix& matrix) {
                   const MatrixMode* mode = mode_of(tiles, matrix);
                   ensure(mode != nullptr, "the matrix unit offers the instruction's mode");
                   return matrix_cycles(tiles, *mode, kernel_of(matrix), matrix.shape, matrix.accumulate);
                 }},
      operation);
}

}  // namespace tilesim
