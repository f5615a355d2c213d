// The sizes that follow from a plan choice. The estimate and the lowering both work from these.
#pragma once

#include <numeric>

#include "workloads/drivers/tile/matrix/problem.hpp"

namespace tilesim {

/// A buffer's axes. Strides are in elements.
struct Box {
  AxisCounts sizes = all_ones;
  AxisCounts strides{};
  int64_t elements = 1;
};

Box dense_box(const AxisCounts& sizes, const AxisOrder& order);

/// How a factor gets into its buffer.
enum class Route {
  direct,    ///< The exchange writes it there.
  staged,    ///< It arrives in the sender's layout, which keeps the runs long, and the tile rearranges it.
  in_place,  ///< It lies there already.
};

/// One factor's buffer.
struct Feed {
  Box box;                        ///< Padded to whole weight blocks.
  AxisCounts fetched = all_ones;  ///< The part of the box that can hold elements.
  Route route = Route::direct;
  int64_t fetches = 1;
  bool goes_to_pairs = false;  ///< Tiles 2n and 2n + 1 want the same part.
};

/// The steps' loops, outermost first. Input channels are innermost, so that partials are finished one chunk
/// at a time.
inline constexpr AxisOrder step_order{Axis::group, Axis::out, Axis::batch, Axis::row, Axis::column, Axis::in};

/// A tile has a share of each axis, and goes through it in chunks. Where several tiles share the input
/// channels, each of them then sums one slice of a chunk's outputs, and keeps it.
struct Geometry {
  PlanChoice choice;  ///< Without parts and steps that would be empty.
  AxisCounts shard{};
  AxisCounts chunk{};
  AxisCounts outputs{};  ///< Of a chunk.
  AxisCounts slices = all_ones;
  AxisCounts slice{};
  Feed input;
  Feed weights;
  Box partials;
  Box result;
  /// The partials are the result: nothing is left to add, round or compact.
  bool writes_result_directly = false;
  bool repacks_weights = false;  ///< Each phase's taps are gathered on the tile.

  int64_t parts(Axis axis) const { return choice.spatial[axis]; }
  int64_t steps(Axis axis) const { return choice.temporal[axis]; }
};

/// What shares and chunks of this axis are multiples of.
int64_t grain_of(const MatrixProblem& problem, bool im2col, Axis axis);

/// A row of packed taps and channels, in whole blocks.
int64_t packed_depth(const MatrixProblem& problem, const Geometry& geometry, int64_t taps);

/// The matrix instruction for one phase of a chunk with these counts.
MatrixShape pass_shape(const MatrixProblem& problem, const Geometry& geometry, const AxisCounts& counts,
                       const Phase& rows, const Phase& columns);

/// Routes are `direct`, or `in_place` where a free constant allows it.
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
  partials,
  terms,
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
                                         "buffer of partials",
                                         "reduction buffer"};

/// All of a plan's scratch buffers are in use throughout.
struct Scratch {
  std::array<int64_t, buffer_names.size()> bytes{};

  int64_t& operator[](Buffer buffer) { return bytes[static_cast<size_t>(buffer)]; }
  int64_t total() const { return std::accumulate(bytes.begin(), bytes.end(), int64_t{0}); }
};

Scratch scratch_of(const MatrixProblem& problem, const Geometry& geometry);

/// A tile's part of the bias.
Box bias_box(const MatrixProblem& problem, const Geometry& geometry);

/// The scales of a chunk's output channels.
Box channel_scales_box(const Geometry& geometry);
/// One slice from each of the tiles that share the input channels.
Box terms_box(const Geometry& geometry);

}  // namespace tilesim
