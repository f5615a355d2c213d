#include "workloads/drivers/tile/matrix/estimate.hpp"

#include <algorithm>

#include "models/cost/compute_cost.hpp"
#include "models/network/network.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/fetch_estimate.hpp"
#include "workloads/drivers/tile/matrix/sample_flows.hpp"
#include "workloads/kernels/builder.hpp"

namespace tilesim {
namespace {

using enum Axis;

class Estimator {
 public:
  Estimator(const MatrixProblem& problem, Geometry& geometry, bool spreads_constants)
      : problem_(problem),
        loops_(problem.loops),
        tiles_(problem.arch->tiles),
        network_(*problem.network),
        geometry_(geometry),
        spreads_constants_(spreads_constants) {}

  /// Estimates all the fetches and casts of an operand, and sets the feed's route to the fastest.
  Work supply(const Source& source, Feed& feed) const {
    const bool may_stay = feed.route == Route::in_place && !spreads_constants_;
    Work work{.local_cycles = real(chain_cycles(tiles_, source.chain, source.layout.elements_per_tile))};
    Work fetch = estimate_fetch(*problem_.arch, network_, source, feed, geometry_.choice.spatial);
    add_channel_padding(source, feed, fetch);
    // Another part of a tensor in SRAM comes from other tiles, and so needs other descriptors.
    if (!source.layout.in_dram) fetch.messages *= real(feed.distinct_fetches);
    work.add(fetch, feed.fetches);
    const Work in_place{.local_cycles = real(chain_cycles(tiles_, source.chain, feed.box.elements))};
    if (may_stay && in_place.cycles(tiles_) <= work.cycles(tiles_)) {
      work = in_place;
      feed.route = Route::in_place;
    }
    if (source.is_widened()) {
      Work cast;
      cast.add_instruction(cast_cycles(tiles_, *source.format, *source.unit_format, feed.box.elements));
      work.add(cast, feed.fetches);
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
        if (geometry_.choice.im2col) {
          add_im2col(problem_.input, shape.groups * shape.m(), rows, columns, work);
        }
        work.local_cycles += real(encoding_cycles(tiles_, *problem_.mode, problem_.matrix, shape));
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
        work.add_instruction(matrix_cycles(tiles_, *problem_.mode, kernel, shape, false,
                                           operand_bits(problem_.matrix, shape)));
      }
    }
    return work;
  }

  Work repack_weights() const {
    Work work;
    if (!geometry_.repacks_weights) return work;
    for (const Phase& rows : loops_.rows.phases) {
      for (const Phase& columns : loops_.columns.phases) {
        add_im2col(problem_.weights, geometry_.chunk[group] * geometry_.chunk[out], rows, columns, work);
      }
    }
    return work;
  }

  Work epilogue() const {
    Work work;
    if (geometry_.writes_result_directly) return work;
    const Format& partials = problem_.partials_format();
    const int64_t k_parts = geometry_.parts(in);
    const int64_t outputs = product_of(geometry_.slice);
    if (k_parts > 1) {
      const int64_t run = geometry_.slice[out] == geometry_.chunk[out] ? outputs : geometry_.slice[out];
      const Move move = move_of(k_parts, k_parts * (outputs / run), run * partials.bytes(),
                                reduction_cycles_per_byte(problem_, geometry_.choice.spatial));
      const ExchangeConfig& exchange = problem_.arch->exchange;
      work.add_instruction(exchange.sync_cycles + network_.latency_cycles() +
                           whole_cycles(move.network_cycles(exchange)));
      work.messages = real(2 * k_parts);
    }
    const bool has_whole_rows = geometry_.slice[out] == geometry_.partials.sizes[out] &&
                                geometry_.slice[out] == geometry_.result.sizes[out];
    if (!problem_.integer_epilogue || k_parts > 1) {
      work.add_instruction(epilogue_cycles(tiles_, problem_.epilogue, outputs, k_parts,
                                           has_whole_rows ? outputs : geometry_.slice[out]));
    }
    if (const std::optional<Expression>& expression = problem_.integer_epilogue) {
      const std::vector tensors(expression->sources.size(), row_at(0, partials));
      work.add_instruction(
          map_cycles(tiles_, map_of(*expression, tensors, row_at(0, *problem_.result_format), {outputs})));
    }
    return work;
  }

  /// Estimates the store of one chunk's results.
  Work store() const {
    if (!problem_.stores_result()) return {};
    const int64_t bytes = problem_.result_format->bytes();
    const int64_t outputs = geometry_.result.elements;
    int64_t run = 1;
    for (auto axis = problem_.stored_order().rbegin(); axis != problem_.stored_order().rend(); ++axis) {
      run *= geometry_.result.sizes[*axis];
      if (geometry_.result.sizes[*axis] < loops_.output_extent(*axis)) break;
    }
    Work work = estimate_move(
        *problem_.arch,
        move_of(0, outputs / run, run * bytes, store_cycles_per_byte(problem_, geometry_.choice.spatial)));
    if (tiles_.dma_engines == 0) work.add_instruction(problem_.arch->exchange.sync_cycles);
    if (stages_result(problem_, geometry_)) {
      work.add_instruction(transposition_cycles(tiles_, outputs, bytes, geometry_.slice[out], run));
    }
    return work;
  }

  /// Estimates the syncs before the fetches. A fetch by DMA needs none.
  Work syncs() const {
    int64_t count = 1;
    for (const auto& [source, feed] :
         {std::pair(&problem_.input, &geometry_.input), {&problem_.weights, &geometry_.weights}}) {
      if (!source->comes_by_dma) count = std::max(count, feed->fetches);
    }
    Work one;
    one.add_instruction(problem_.arch->exchange.sync_cycles + network_.latency_cycles());
    Work all;
    all.add(one, count);
    return all;
  }

 private:
  /// Describes a transfer in which each tile has so many messages and runs of its own.
  Move move_of(int64_t messages, int64_t runs, int64_t run_bytes, double link_cycles_per_byte) const {
    return {real(runs), run_bytes,
            network_.port_cycles(real(messages), real(runs) * real(network_.run_cycles(run_bytes, false))),
            product_of(geometry_.choice.spatial), link_cycles_per_byte};
  }

  void add_channel_padding(const Source& source, const Feed& feed, Work& work) const {
    const int64_t past_last =
        loops_.extents[in] % grain_of(problem_, geometry_.choice.im2col, in) % problem_.block_inputs();
    if (past_last == 0 || !source.varies_along(in)) return;
    work.add_instruction(
        fill_cycles(tiles_, feed.box.elements / feed.box.sizes[in],
                    source.granules[in].of(problem_.block_inputs() - past_last) * source.format->bytes()));
  }

  void add_im2col(const Source& source, int64_t rows_packed, const Phase& rows, const Phase& columns,
                  Work& work) const {
    const int64_t bytes = source.unit_format->bytes();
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
  bool spreads_constants_;
};

/// With double buffers only the first loads and the last store are exposed, unless the DMA is the slower.
double overlapped_cycles(const MatrixProblem& problem, const Work& work, double exposed_cycles,
                         int64_t steps) {
  const Architecture& arch = *problem.arch;
  if (work.dma_cycles() == 0) return work.cycles(arch.tiles);
  const double tiles = work.tile_cycles(arch.tiles);
  const int64_t on_the_way = arch.exchange.has_links() ? problem.network->latency_cycles() : 0;
  const double latency = real(arch.exchange.sync_cycles + arch.dram_latency_cycles() + on_the_way);
  if (problem.overlap != Overlap::double_buffers) return work.cycles(arch.tiles) + real(steps) * latency;
  // A buffer is free again only after its step, so each transfer's latency is on a path through two steps.
  const double through_buffers = (work.cycles(arch.tiles) + real(steps) * latency) / 2;
  return latency +
         std::max({tiles + exposed_cycles, work.dma_cycles() + tiles / real(steps), through_buffers});
}

}  // namespace

Estimate estimate(const MatrixProblem& problem, const PlanChoice& choice, bool spreads_constants) {
  Estimate result{geometry_of(problem, choice)};
  Geometry& geometry = result.geometry;
  const Architecture& arch = *problem.arch;
  const Estimator estimator(problem, geometry, spreads_constants);
  const int64_t steps = product_of(geometry.choice.temporal) * problem.loops.kernel_step_count();
  const Work input = estimator.supply(problem.input, geometry.input);
  const Work weights = estimator.supply(problem.weights, geometry.weights);
  const Work store = estimator.store();

  Work work = estimator.syncs();
  work.add(estimator.multiply(), steps);
  work.add(input);
  work.add(weights);
  for (size_t index = 0; index < problem.tables.size(); ++index) {
    work.add(estimator.supply(problem.tables[index], geometry.tables[index]));
  }
  work.add(estimator.repack_weights(), geometry.weights.fetches);
  work.add(estimator.epilogue(), geometry.epilogues());
  work.add(store, geometry.epilogues());
  const double exposed_cycles = input.dma_cycles() / real(geometry.input.fetches) +
                                weights.dma_cycles() / real(geometry.weights.fetches) + store.dma_cycles();

  const Scratch scratch = scratch_of(problem, geometry);
  const int64_t result_bytes =
      problem.stores_result() ? 0 : buffer_bytes(geometry.result.elements, *problem.result_format);
  // A loop's first or last iteration often needs instructions of its own.
  const double instructions = work.instructions * (steps > 1 ? 2 : 1);
  result.figures = {overlapped_cycles(problem, work, exposed_cycles, steps),
                    result_bytes + scratch.total() + added_scratch_bytes(problem, geometry, scratch),
                    result_bytes,
                    instructions * real(arch.tiles.instruction_bytes) +
                        work.messages * real(arch.exchange.descriptor_bytes),
                    real(free_constant_bytes(problem, geometry))};
  if (weights.dram_cycles > 0 && arch.tiles.prefetches()) {
    const double first_load_cycles =
        weights.dma_cycles() / real(geometry.weights.fetches) + real(arch.dram_latency_cycles());
    result.figures.prefetchable_cycles =
        std::min(first_load_cycles, result.figures.cycles - work.tile_cycles(arch.tiles));
  }
  result.figures.cycles += real(problem.penalty_cycles);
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
