#include "workloads/drivers/tile/matrix/estimate.hpp"

#include <algorithm>

#include "models/cost/compute_cost.hpp"
#include "models/network/network.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/fetch_estimate.hpp"

namespace tilesim {
namespace {

using enum Axis;

class Estimator {
 public:
  Estimator(const MatrixProblem& problem, Geometry& geometry)
      : problem_(problem),
        loops_(problem.loops),
        tiles_(problem.arch->tiles),
        network_(*problem.network),
        geometry_(geometry) {}

  /// Estimates all the fetches and casts of an operand, and sets the feed's route to the fastest.
  Work supply(const Source& source, Feed& feed, const AxisOrder& order, int64_t copies) const {
    const bool may_stay = feed.route == Route::in_place;
    Work work{.local_cycles = real(chain_cycles(tiles_, source.chain, source.layout.elements_per_tile))};
    Work fetch = estimate_fetch(*problem_.arch, network_, source, feed, order,
                                product_of(geometry_.choice.spatial) / copies);
    add_channel_padding(source, feed, fetch);
    work.add(fetch, feed.fetches);
    const Work in_place{.local_cycles = real(chain_cycles(tiles_, source.chain, feed.box.elements))};
    if (may_stay && in_place.cycles(tiles_) <= work.cycles(tiles_)) {
      work = in_place;
      feed.route = Route::in_place;
    }
    if (source.is_widened()) {
      work.add(
          {.local_cycles = real(cast_cycles(tiles_, *source.format, *source.unit_format, feed.box.elements)),
           .instructions = 1},
          feed.fetches);
    }
    return work;
  }

  Work multiply() const {
    AxisCounts counts = geometry_.outputs;
    counts[in] = geometry_.chunk[in];
    Work work;
    for (const Phase& rows : loops_.rows.phases) {
      for (const Phase& columns : loops_.columns.phases) {
        const MatrixShape shape = pass_shape(problem_, geometry_, counts, rows, columns);
        if (geometry_.choice.im2col) add_im2col(shape.groups * shape.m(), rows, columns, work);
        if (problem_.lanes.are_used()) {
          work.add_instruction(
              lane_cycles(tiles_, *problem_.mode, shape, problem_.lanes, loops_.columns.input_step));
          continue;
        }
        const bool one_run =
            shape.m() == shape.columns || (geometry_.partials.strides[batch] ==
                                           shape.rows * shape.columns * geometry_.partials.strides[column]);
        const MatrixKernel kernel =
            shape.taps() == 1 && one_run ? MatrixKernel::pointwise : MatrixKernel::windowed;
        work.add_instruction(matrix_cycles(tiles_, *problem_.mode, kernel, shape, false));
      }
    }
    return work;
  }

  Work repack_weights() const {
    Work work;
    if (!geometry_.repacks_weights) return work;
    for (const Phase& rows : loops_.rows.phases) {
      for (const Phase& columns : loops_.columns.phases) {
        add_im2col(geometry_.chunk[group] * geometry_.chunk[out], rows, columns, work);
      }
    }
    return work;
  }

  Work epilogue() const {
    Work work;
    if (geometry_.writes_result_directly) return work;
    const Format& partials = *problem_.mode->partials;
    const int64_t k_parts = geometry_.parts(in);
    const int64_t outputs = product_of(geometry_.slice);
    if (k_parts > 1) {
      const int64_t run = geometry_.slice[out] == geometry_.chunk[out] ? outputs : geometry_.slice[out];
      const int64_t message =
          outputs / run * network_.run_cycles(run * partials.bytes(), false) + network_.message_cycles();
      work.add_instruction(problem_.arch->exchange.sync_cycles + network_.latency_cycles() +
                           k_parts * message);
      work.messages = real(2 * k_parts);
    }
    const bool has_whole_rows = geometry_.slice[out] == geometry_.partials.sizes[out] &&
                                geometry_.slice[out] == geometry_.result.sizes[out];
    work.add_instruction(epilogue_cycles(tiles_, problem_.epilogue, outputs, k_parts,
                                         has_whole_rows ? outputs : geometry_.slice[out]));
    return work;
  }

 private:
  void add_channel_padding(const Source& source, const Feed& feed, Work& work) const {
    const int64_t past_last = loops_.extents[in] % grain_of(problem_, geometry_.choice.im2col, in);
    if (past_last == 0) return;
    work.add_instruction(fill_cycles(tiles_, feed.box.elements / feed.box.sizes[in],
                                     (problem_.block_inputs() - past_last) * source.format->bytes()));
  }

  void add_im2col(int64_t rows_packed, const Phase& rows, const Phase& columns, Work& work) const {
    const int64_t bytes = problem_.mode->operand_bytes();
    const int64_t channels = geometry_.chunk[in];
    const int64_t taps = rows.taps * columns.taps;
    const int64_t adjacent_taps = columns.input_step == 1 ? columns.taps : 1;
    work.add_instruction(
        copy_cycles(tiles_, rows_packed * (taps / adjacent_taps), adjacent_taps * channels * bytes));
    const int64_t padding = im2col_k(problem_, geometry_, taps) - taps * channels;
    if (padding > 0) work.add_instruction(fill_cycles(tiles_, rows_packed, padding * bytes));
  }

  const MatrixProblem& problem_;
  const MatrixLoops& loops_;
  const TileConfig& tiles_;
  const Network& network_;
  Geometry& geometry_;
};

int64_t constant_bytes(const Source& source, const Feed& feed) {
  if (!source.is_free()) return 0;
  return buffer_bytes(feed.route == Route::in_place ? feed.box.elements : source.layout.elements_per_tile,
                      *source.format);
}

}  // namespace

Estimate estimate(const MatrixProblem& problem, const PlanChoice& choice) {
  Estimate result{geometry_of(problem, choice)};
  Geometry& geometry = result.geometry;
  const Architecture& arch = *problem.arch;
  const Estimator estimator(problem, geometry);
  const int64_t steps = product_of(geometry.choice.temporal);
  const int64_t position_parts = geometry.parts(batch) * geometry.parts(row) * geometry.parts(column);

  Work step = estimator.multiply();
  step.add_instruction(arch.exchange.sync_cycles + problem.network->latency_cycles());
  Work work;
  work.add(step, steps * problem.loops.kernel_step_count());
  work.add(estimator.supply(problem.input, geometry.input, problem.input_order(), geometry.parts(out)));
  work.add(estimator.supply(problem.weights, geometry.weights, weights_order, position_parts));
  work.add(estimator.repack_weights(), geometry.weights.fetches);
  work.add(estimator.epilogue(), steps / geometry.steps(in));

  result.cycles = work.cycles(arch.tiles);
  result.data_bytes =
      scratch_of(problem, geometry).total() + buffer_bytes(geometry.result.elements, *problem.result_format) +
      constant_bytes(problem.input, geometry.input) + constant_bytes(problem.weights, geometry.weights);
  const double code_bytes = work.instructions * real(arch.tiles.instruction_bytes) +
                            work.messages * real(arch.exchange.descriptor_bytes);
  result.code_bytes = static_cast<int64_t>(std::min(code_bytes, 1e15));
  return result;
}

double least_cycles(const MatrixProblem& problem, const AxisCounts& shard, bool im2col) {
  const MatrixMode& mode = *problem.mode;
  const double taps = real(problem.loops.rows.total_taps()) * real(problem.loops.columns.total_taps()) *
                      real(problem.loops.kernel_step_count());
  if (problem.lanes.are_used()) {
    const double passes =
        real(shard[group] * shard[in]) * real(shard[out]) * taps /
        real(problem.lanes.groups * problem.lanes.taps * problem.block_inputs() * problem.block_outputs());
    return passes * real(problem.arch->tiles.lanes.pass_cycles + shard[batch] * shard[row] * shard[column]);
  }
  const double blocks = real(shard[group] * shard[in]) * real(shard[out]) * taps /
                        real(mode.block_inputs * problem.block_outputs());
  const bool pointwise = im2col || problem.loops.taps() == 1;
  const int64_t overhead =
      std::min(mode.windowed.pass_cycles, pointwise ? mode.pointwise.pass_cycles : mode.windowed.pass_cycles);
  return blocks *
         real(overhead + round_up(shard[batch] * shard[row] * shard[column], problem.arch->tiles.workers) *
                             mode.slots_per_position);
}

}  // namespace tilesim
