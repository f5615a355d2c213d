#include "workloads/drivers/tile/matrix/geometry.hpp"

#include <algorithm>
#include <numeric>

#include "support/arithmetic.hpp"
#include "workloads/drivers/common/epilogue.hpp"

namespace tilesim {
namespace {

using enum Axis;

void divide_axes(const MatrixProblem& problem, Geometry& geometry) {
  PlanChoice& choice = geometry.choice;
  for (const Axis axis : all_axes) {
    const int64_t grain = grain_of(problem, choice.im2col, axis);
    const int64_t extent = problem.loops.extents[axis];
    geometry.shard[axis] = round_up(ceil_div(extent, choice.spatial[axis]), grain);
    choice.spatial[axis] = ceil_div(extent, geometry.shard[axis]);
    geometry.chunk[axis] = round_up(ceil_div(geometry.shard[axis], choice.temporal[axis]), grain);
    choice.temporal[axis] = ceil_div(geometry.shard[axis], geometry.chunk[axis]);
    geometry.outputs[axis] = std::min(geometry.chunk[axis] * problem.loops.field(axis).output_step,
                                      problem.loops.output_extent(axis));
  }
}

/// Splits the outputs greedily over the tiles, starting from each axis in turn, and keeps the smallest slice.
void slice_outputs(Geometry& geometry) {
  constexpr std::array order{batch, row, column, group, out};
  constexpr int64_t fewest_channels = 4;
  geometry.slice = geometry.outputs;
  if (geometry.parts(in) == 1) return;
  for (size_t start = 0; start < order.size(); ++start) {
    if (geometry.outputs[order[start]] == 1) continue;
    AxisCounts slices = all_ones;
    AxisCounts slice = geometry.outputs;
    int64_t tiles = geometry.parts(in);
    for (size_t turn = 0; turn < order.size() && tiles > 1; ++turn) {
      const Axis axis = order[(start + turn) % order.size()];
      const int64_t count = geometry.outputs[axis];
      slice[axis] = std::min(count, round_up(ceil_div(count, tiles), axis == out ? fewest_channels : 1));
      slices[axis] = ceil_div(count, slice[axis]);
      tiles /= slices[axis];
    }
    if (product_of(slice) >= product_of(geometry.slice)) continue;
    geometry.slices = slices;
    geometry.slice = slice;
  }
}

/// A buffer is fetched again after every step along one of its own axes.
void count_fetches(const MatrixProblem& problem, const Geometry& geometry, const Source& source, Feed& feed) {
  feed.fetches = feed.distinct_fetches = problem.loops.kernel_step_count();
  for (auto axis = step_order.rbegin(); axis != step_order.rend(); ++axis) {
    if (source.varies_along(*axis)) feed.distinct_fetches *= geometry.steps(*axis);
    if (source.varies_along(*axis) || feed.fetches > 1) feed.fetches *= geometry.steps(*axis);
  }
}

/// Returns whether tiles 2n and 2n + 1 need the same entries. The last split axis varies fastest.
bool pairs_share(const Geometry& geometry, const Source& source) {
  const auto fastest =
      std::find_if(all_axes.rbegin(), all_axes.rend(), [&](Axis axis) { return geometry.parts(axis) > 1; });
  return fastest != all_axes.rend() && geometry.parts(*fastest) % 2 == 0 && !source.varies_along(*fastest);
}

bool has_each_entry_once(const MatrixLoops& loops, const Geometry& geometry, const Source& source) {
  const auto has_no_copies = [&](Axis axis) {
    return source.varies_along(axis) || geometry.parts(axis) == 1;
  };
  return std::all_of(all_axes.begin(), all_axes.end(), has_no_copies) && source.operand.matrices.empty() &&
         (source.is_weights || (loops.rows.is_pointwise() && loops.columns.is_pointwise()));
}

Feed size_feed(const MatrixProblem& problem, const Geometry& geometry, const Source& source) {
  const MatrixLoops& loops = problem.loops;
  AxisCounts sizes = geometry.chunk;
  sizes[source.is_weights ? batch : out] = 1;
  for (const Axis axis : {row, column}) {
    sizes[axis] = source.is_weights ? loops.field(axis).kernel : loops.field(axis).window(sizes[axis]);
  }
  sizes = source.entries_for(sizes);
  Feed feed{dense_box(sizes, source.buffer_order), sizes};
  for (const Axis axis : {in, out}) feed.fetched[axis] = std::min(sizes[axis], source.operand.extents[axis]);
  count_fetches(problem, geometry, source, feed);
  feed.goes_to_pairs = pairs_share(geometry, source);
  if (&source == &problem.weights && geometry.choice.im2col && !geometry.repacks_weights) {
    // The taps are already in order, so im2col only needs to pad each output channel's row.
    feed.box.strides[out] = im2col_k(problem, geometry, loops.taps());
    feed.box.strides[group] = sizes[out] * feed.box.strides[out];
    feed.box.elements = sizes[group] * feed.box.strides[group];
  }
  if (source.is_free() && source.padding_byte == 0 && feed.fetches == 1 &&
      has_each_entry_once(loops, geometry, source)) {
    feed.route = Route::in_place;
  }
  return feed;
}

int64_t staging_bytes(const Source& source, const Feed& feed) {
  return buffer_bytes(dense_box(feed.fetched, all_axes).elements, *source.format);
}

int64_t unit_grain_of(const MatrixProblem& problem, bool im2col, Axis axis) {
  if (axis == out) return problem.block_outputs();
  if (axis == group && problem.lanes.are_used()) return problem.lanes.groups;
  if (axis != in) return 1;
  // Many channels fill their blocks anyway, and splitting them finely would only lengthen the search.
  return im2col && problem.loops.extents[in] < 2 * problem.block_inputs() ? 1 : problem.block_inputs();
}

/// Huge strides or dilations could overflow a buffer's size. Nothing near the cap fits any tile.
int64_t capped_product(int64_t a, int64_t b) {
  constexpr int64_t cap = int64_t{1} << 44;
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? cap : std::min(product, cap);
}

}  // namespace

Box dense_box(const AxisCounts& sizes, const AxisOrder& order) {
  Box box{sizes};
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    box.strides[*axis] = box.elements;
    box.elements = capped_product(box.elements, sizes[*axis]);
  }
  return box;
}

int64_t grain_of(const MatrixProblem& problem, bool im2col, Axis axis) {
  const int64_t grain = unit_grain_of(problem, im2col, axis);
  if (problem.grains[axis] == 1) return grain;
  return std::min(std::lcm(grain, problem.grains[axis]), round_up(problem.loops.extents[axis], grain));
}

int64_t im2col_k(const MatrixProblem& problem, const Geometry& geometry, int64_t taps) {
  return round_up(taps * geometry.chunk[in], problem.block_inputs());
}

MatrixShape pass_shape(const MatrixProblem& problem, const Geometry& geometry, const AxisCounts& counts,
                       const Phase& rows, const Phase& columns) {
  const auto positions = [&](Axis axis, const Phase& phase) {
    return ceil_div(std::max<int64_t>(counts[axis] - phase.output_offset, 0),
                    problem.loops.field(axis).output_step);
  };
  MatrixShape shape{counts[group],
                    counts[batch],
                    positions(row, rows),
                    positions(column, columns),
                    rows.taps,
                    columns.taps,
                    ceil_div(counts[in], problem.block_inputs()),
                    ceil_div(counts[out], problem.block_outputs())};
  if (geometry.choice.im2col) {
    shape.in_blocks = im2col_k(problem, geometry, shape.taps()) / problem.block_inputs();
    shape.kernel_rows = shape.kernel_columns = 1;
  }
  return shape;
}

Geometry geometry_of(const MatrixProblem& problem, const PlanChoice& choice) {
  const MatrixLoops& loops = problem.loops;
  Geometry geometry{choice};
  geometry.choice.kernel_steps = {std::ssize(loops.kernel_parts[0]), std::ssize(loops.kernel_parts[1])};
  divide_axes(problem, geometry);
  slice_outputs(geometry);
  geometry.repacks_weights =
      choice.im2col && !(loops.rows.has_one_full_phase() && loops.columns.has_one_full_phase());
  geometry.tables.resize(problem.tables.size());
  for_each_feed(problem, geometry,
                [&](const Source& source, Feed& feed) { feed = size_feed(problem, geometry, source); });
  geometry.writes_result_directly = geometry.parts(in) == 1 && problem.sums_are_results() &&
                                    loops.extents[out] % problem.block_outputs() == 0;
  AxisCounts sizes = geometry.outputs;
  sizes[out] = geometry.chunk[out];
  geometry.partials = dense_box(sizes, result_order);
  for (const Axis axis : all_axes) {
    sizes[axis] =
        axis == in ? 1 : (problem.stores_result() ? 1 : geometry.steps(axis)) * geometry.slice[axis];
  }
  geometry.result = dense_box(sizes, result_order);
  if (geometry.writes_result_directly) geometry.partials.strides = geometry.result.strides;
  return geometry;
}

Box bias_box(const MatrixProblem& problem, const Geometry& geometry) {
  AxisCounts sizes = all_ones;
  for (const Axis axis : {group, problem.loops.bias_axis}) sizes[axis] = geometry.slice[axis];
  return dense_box(sizes, all_axes);
}

Box multipliers_box(const MatrixProblem& problem, const Geometry& geometry) {
  AxisCounts sizes = has_channel_multipliers(problem) ? bias_box(problem, geometry).sizes : all_ones;
  sizes[in] = multiplier_rows;
  return dense_box(sizes, multipliers_order);
}

Box channel_scales_box(const Geometry& geometry) {
  AxisCounts sizes = all_ones;
  for (const Axis axis : {group, out}) sizes[axis] = geometry.chunk[axis];
  return dense_box(sizes, all_axes);
}

Box reduction_box(const Geometry& geometry) {
  AxisCounts sizes = geometry.slice;
  sizes[in] = geometry.parts(in);
  return dense_box(sizes, result_order);
}

std::array<Buffer, 3> buffers_of(const Source& source) {
  if (source.table) return {Buffer::tables, Buffer::tables, Buffer::tables};
  return source.is_weights ? std::array{Buffer::staged_weights, Buffer::weights, Buffer::wide_weights}
                           : std::array{Buffer::staged_input, Buffer::input, Buffer::wide_input};
}

Scratch scratch_of(const MatrixProblem& problem, const Geometry& geometry) {
  Scratch scratch;
  for_each_feed(problem, geometry, [&](const Source& source, const Feed& feed) {
    const auto [staged, plain, wide] = buffers_of(source);
    if (feed.route == Route::staged) scratch[staged] = staging_bytes(source, feed);
    if (feed.route != Route::in_place) scratch[plain] += buffer_bytes(feed.box.elements, *source.format);
    if (source.is_widened()) scratch[wide] = buffer_bytes(feed.box.elements, *source.unit_format);
  });
  const MatrixLoops& loops = problem.loops;
  const AxisCounts& chunk = geometry.chunk;
  if (geometry.choice.im2col) {
    const int64_t depth = im2col_k(problem, geometry, loops.rows.most_taps() * loops.columns.most_taps());
    const int64_t phases =
        geometry.repacks_weights ? std::ssize(loops.rows.phases) * std::ssize(loops.columns.phases) : 0;
    const int64_t positions = chunk[group] * chunk[batch] * chunk[row] * chunk[column];
    scratch[Buffer::packed_input] =
        buffer_bytes(capped_product(positions, depth), *problem.input.unit_format);
    scratch[Buffer::packed_weights] =
        buffer_bytes(capped_product(phases * chunk[group] * chunk[out], depth), *problem.weights.unit_format);
  }
  if (!geometry.writes_result_directly) {
    scratch[Buffer::partials] = buffer_bytes(geometry.partials.elements, problem.partials_format());
  }
  if (geometry.parts(in) > 1) {
    scratch[Buffer::reduction] = buffer_bytes(reduction_box(geometry).elements, problem.partials_format());
  }
  if (problem.bias) {
    scratch[Buffer::bias] = buffer_bytes(bias_box(problem, geometry).elements, *problem.epilogue.bias_format);
  }
  if (problem.scale) scratch[Buffer::scale] = buffer_bytes(1, formats::int32);
  if (problem.channel_scales) {
    scratch[Buffer::scale] = buffer_bytes(channel_scales_box(geometry).elements, formats::int32);
  }
  if (problem.multipliers) {
    scratch[Buffer::scale] = buffer_bytes(multipliers_box(problem, geometry).elements, formats::int32);
  }
  if (problem.integer_epilogue && geometry.parts(in) > 1) {
    scratch[Buffer::sums] = buffer_bytes(product_of(geometry.slice), formats::int32);
  }
  if (problem.stores_result()) {
    scratch[Buffer::result] = buffer_bytes(geometry.result.elements, *problem.result_format);
  }
  return scratch;
}

int64_t free_constant_bytes(const MatrixProblem& problem, const Geometry& geometry) {
  const auto bytes_of = [&](const Source& source, const Feed& feed) -> int64_t {
    if (!source.is_free()) return 0;
    if (feed.route == Route::in_place) return buffer_bytes(feed.box.elements, *source.chain.front());
    return buffer_bytes(source.layout.elements_per_tile, *source.chain.front()) * source.tiles /
           problem.arch->tiles.count;
  };
  int64_t bytes = 0;
  for_each_feed(problem, geometry,
                [&](const Source& source, const Feed& feed) { bytes += bytes_of(source, feed); });
  return bytes;
}

bool stages_result(const MatrixProblem& problem, const Geometry& geometry) {
  const AxisOrder& order = problem.stored_order();
  const auto innermost = std::find_if(order.rbegin(), order.rend(),
                                      [&](Axis axis) { return problem.loops.output_extent(axis) > 1; });
  return problem.stores_result() && innermost != order.rend() && geometry.result.strides[*innermost] != 1 &&
         geometry.slice[*innermost] > 1;
}

int64_t added_scratch_bytes(const MatrixProblem& problem, const Geometry& geometry, Scratch scratch) {
  int64_t bytes = stages_result(problem, geometry) ? scratch[Buffer::result] : 0;
  if (problem.overlap != Overlap::double_buffers) return bytes;
  for_each_feed(problem, geometry, [&](const Source& source, const Feed& feed) {
    if (!source.comes_by_dma || feed.fetches == 1) return;
    bytes += feed.route == Route::staged ? staging_bytes(source, feed)
                                         : buffer_bytes(feed.box.elements, *source.format);
  });
  if (geometry.epilogues() == 1) return bytes;
  const auto has_twin = [&](const std::optional<PlacedOperand>& operand) {
    return operand && (operand->layout.in_dram || problem.fetches_from_tiles);
  };
  if (has_twin(problem.bias)) bytes += scratch[Buffer::bias];
  if (has_twin(problem.multipliers ? problem.multipliers : problem.channel_scales)) {
    bytes += scratch[Buffer::scale];
  }
  return bytes + scratch[Buffer::result];
}

}  // namespace tilesim
