// Derives the sizes that follow from a plan choice. The estimate and the lowering both use them.
#pragma once

#include <numeric>

#include "workloads/drivers/tile/matrix/problem.hpp"

namespace tilesim {

/// A box describes a buffer's axes. Strides count elements, not bytes.
struct Box {
  AxisCounts sizes = all_ones;
  AxisCounts strides{};
  int64_t elements = 1;
};

Box dense_box(const AxisCounts& sizes, const AxisOrder& order);

/// A route is the way in which an operand reaches its buffer.
enum class Route {
  direct,    ///< The exchange writes the operand straight into the buffer.
  staged,    ///< The operand arrives in the sender's layout, for long runs, and the tile rearranges it.
  in_place,  ///< The operand already has the buffer's layout, and is not moved.
};

/// A feed describes one operand's buffer and how it is filled.
struct Feed {
  Box box;                        ///< The box is padded to whole weight blocks.
  AxisCounts fetched = all_ones;  ///< Only this part of the box can hold tensor elements.
  Route route = Route::direct;
  int64_t fetches = 1;
  int64_t distinct_fetches = 1;  ///< The others bring the same parts again.
  bool goes_to_pairs = false;    ///< Tiles 2n and 2n + 1 need the same data.
};

/// The temporal loops nest in this order, outermost first. Input channels are innermost, so that one chunk's
/// partials are complete before the next chunk starts.
inline constexpr AxisOrder step_order{Axis::group, Axis::out, Axis::batch, Axis::row, Axis::column, Axis::in};

/// A tile has a shard of each axis, and processes it in chunks. If the input channels are split over several
/// tiles, each of them then reduces one slice of a chunk's outputs, and keeps that slice.
struct Geometry {
  PlanChoice choice;  ///< Parts and steps that would be empty are removed.
  AxisCounts shard{};
  AxisCounts chunk{};
  AxisCounts outputs{};  ///< One chunk produces this many outputs.
  AxisCounts slices = all_ones;
  AxisCounts slice{};
  Feed input;
  Feed weights;
  std::vector<Feed> tables;
  Box partials;
  Box result;  ///< If the result goes to DRAM, this holds only the slice of one chunk.
  /// If this is set, the partials are the result: nothing is left to add, round or compact.
  bool writes_result_directly = false;
  bool repacks_weights = false;  ///< The tile gathers each phase's taps into rows for im2col.

  int64_t parts(Axis axis) const { return choice.spatial[axis]; }
  int64_t steps(Axis axis) const { return choice.temporal[axis]; }
  int64_t epilogues() const { return product_of(choice.temporal) / steps(Axis::in); }
};

/// Calls visit(source, feed) for the input, the weights and each table.
template <class SomeGeometry, class Visit>
void for_each_feed(const MatrixProblem& problem, SomeGeometry& geometry, const Visit& visit) {
  visit(problem.input, geometry.input);
  visit(problem.weights, geometry.weights);
  for (size_t index = 0; index < problem.tables.size(); ++index) {
    visit(problem.tables[index], geometry.tables[index]);
  }
}

/// Returns the number that this axis's shards and chunks must be multiples of.
int64_t grain_of(const MatrixProblem& problem, bool im2col, Axis axis);

/// Returns K after im2col: the taps times a chunk's input channels, rounded up to whole blocks.
int64_t im2col_k(const MatrixProblem& problem, const Geometry& geometry, int64_t taps);

/// Returns the shape of the matrix instruction for one phase of a chunk with these counts.
MatrixShape pass_shape(const MatrixProblem& problem, const Geometry& geometry, const AxisCounts& counts,
                       const Phase& rows, const Phase& columns);

/// The returned routes are `direct`, or `in_place` where a free constant allows it.
Geometry geometry_of(const MatrixProblem& problem, const PlanChoice& choice);

enum class Buffer {
  scale,
  bias,
  staged_input,
  input,
  wide_input,
  packed_input,
  staged_weights,
  weights,
  wide_weights,
  packed_weights,
  tables,
  partials,
  reduction,
  sums,
  result,
};

inline constexpr std::array buffer_names{"scale buffer",
                                         "bias buffer",
                                         "staging buffer of the input",
                                         "input buffer",
                                         "buffer of widened inputs",
                                         "buffer of packed inputs",
                                         "staging buffer of the weights",
                                         "weight buffer",
                                         "buffer of widened weights",
                                         "buffer of packed weights",
                                         "buffer of scales",
                                         "buffer of partials",
                                         "reduction buffer",
                                         "buffer of sums",
                                         "result buffer"};

/// Returns the source's buffers: for staging, as stored, and widened. All tables count as one buffer.
std::array<Buffer, 3> buffers_of(const Source& source);

/// All of a plan's scratch buffers are in use throughout.
struct Scratch {
  std::array<int64_t, buffer_names.size()> bytes{};

  int64_t& operator[](Buffer buffer) { return bytes[static_cast<size_t>(buffer)]; }
  int64_t total() const { return std::accumulate(bytes.begin(), bytes.end(), int64_t{0}); }
};

Scratch scratch_of(const MatrixProblem& problem, const Geometry& geometry);

/// Returns the SRAM that the free constants take of a tile. One that is only sent can go on the emptiest
/// tiles, and so counts by its share of the chip.
int64_t free_constant_bytes(const MatrixProblem& problem, const Geometry& geometry);

/// Returns whether the tiles transpose each slice of the result before they store it.
bool stages_result(const MatrixProblem& problem, const Geometry& geometry);

/// Returns at least the bytes that the kernel builder adds to the scratch, to stage stores and to double
/// buffers.
int64_t added_scratch_bytes(const MatrixProblem& problem, const Geometry& geometry, Scratch scratch);

/// Returns the box for a tile's part of the bias.
Box bias_box(const MatrixProblem& problem, const Geometry& geometry);

/// Returns the box for a tile's multipliers, whose rows are along `in`.
Box multipliers_box(const MatrixProblem& problem, const Geometry& geometry);
/// Returns the box for the scales of a chunk's output channels.
Box channel_scales_box(const Geometry& geometry);
/// Returns the reduction buffer's box: one slice from each tile that the input channels are split over.
Box reduction_box(const Geometry& geometry);

}  // namespace tilesim
