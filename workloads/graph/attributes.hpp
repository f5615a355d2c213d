// Defines the primitive kinds of operator. Passes and back ends tell operators apart by kind, never by name.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <variant>
#include <vector>

#include "isa/numerics/scaled/blocks.hpp"
#include "isa/numerics/tensor.hpp"

namespace tilesim {

struct CastAttributes {
  const Format* to = nullptr;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  /// If the result or the operand is stored in parts, this has its blocks.
  std::optional<BlockLayout> blocks;

  bool operator==(const CastAttributes&) const = default;
};

/// A convolution or a pool has one set of window attributes for its rows, and one for its columns.
struct WindowAttributes {
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding_before = 0;
  int64_t padding_after = 0;
  int64_t output_padding = 0;

  bool operator==(const WindowAttributes&) const = default;
};

struct ConvAttributes {
  bool transposed = false;
  int64_t groups = 1;
  bool same_padding = false;  ///< Shape inference replaces this with explicit padding.
  std::array<WindowAttributes, 2> window;
  bool channels_last = false;  ///< This applies to the input and the result, but not to the weights.

  bool operator==(const ConvAttributes&) const = default;
};

struct MatmulAttributes {
  bool flattens = false;            ///< The first operand is read as [M, K], whatever its shape.
  bool transposes_weights = false;  ///< The second operand has the shape [..., N, K].

  bool operator==(const MatmulAttributes&) const = default;
};

/// A contraction sums products of an input and weights. The manual calls it a matrix operator.
using ContractionAttributes = std::variant<ConvAttributes, MatmulAttributes>;

/// Each element of the result is an expression in the elements at the same place in the operands.
struct ElementwiseAttributes {
  /// If set, the operands after the first are vectors along axis 1. Otherwise all broadcast as in NumPy.
  bool per_channel = false;

  bool operator==(const ElementwiseAttributes&) const = default;
};

/// A reduction works on rows: the elements of its first operand that differ only along `axes`. Its other
/// operands broadcast to the first.
struct ReductionAttributes {
  /// A row reduces to one element, with the axes dropped or kept, or it keeps its length, as in a softmax.
  enum class Result { drops_axes, keeps_axes, whole_rows };

  Result result = Result::whole_rows;
  std::vector<size_t> axes;  ///< The axes are in ascending order.

  bool operator==(const ReductionAttributes&) const = default;
};

/// A pool reduces each position of a sliding window.
struct PoolAttributes {
  bool averages = false;
  std::array<int64_t, 2> kernel{1, 1};
  bool same_padding = false;
  std::array<WindowAttributes, 2> window;
  bool channels_last = false;
  bool rounds_up = false;       ///< The last window may overrun the end padding, if it starts before it.
  bool counts_padding = false;  ///< An average's divisor counts the padding, but never taps beyond it.

  bool operator==(const PoolAttributes&) const = default;
};

enum class PadMode { constant, reflect, edge, wrap };

struct PadAttributes {
  Shape before;
  Shape after;
  double value = 0;  ///< The value is in real units, even for a quantized tensor.
  PadMode mode = PadMode::constant;

  bool operator==(const PadAttributes&) const = default;
};

struct AxisSlice {
  size_t axis = 0;
  int64_t begin = 0;
  int64_t count = 0;
  int64_t step = 1;
  Shape listed;  ///< Unless this is empty, it has the `count` indices, in place of `begin` and `step`.

  int64_t index_at(int64_t place) const { return listed.empty() ? begin + place * step : listed[place]; }
  bool operator==(const AxisSlice&) const = default;
};

/// A slice keeps the whole of every axis that it does not list.
struct SliceAttributes {
  std::vector<AxisSlice> axes;

  bool operator==(const SliceAttributes&) const = default;
};

/// Axis i of the result is axis order[i] of the input.
struct TransposeAttributes {
  std::vector<size_t> order;

  bool operator==(const TransposeAttributes&) const = default;
};

struct ConcatAttributes {
  size_t axis = 0;

  bool operator==(const ConcatAttributes&) const = default;
};

struct ReshapeAttributes {
  Shape shape;

  bool operator==(const ReshapeAttributes&) const = default;
};

/// A reindexing copies each element of its result from an operand, or pads.
using ReindexAttributes =
    std::variant<PadAttributes, SliceAttributes, TransposeAttributes, ConcatAttributes, ReshapeAttributes>;

/// A gather reads its first operand at indices that the second gives. A negative index counts from the end.
struct GatherAttributes {
  /// These are ONNX's Gather, GatherElements and GatherND. For `elements`, the operands differ in shape only
  /// along the axis. For `coordinates`, they share the axes before it, and the last axis of the indices has
  /// one for each axis from there on.
  enum class Form { entries, elements, coordinates };

  Form form = Form::entries;
  size_t axis = 0;

  bool operator==(const GatherAttributes&) const = default;
};

/// An update overwrites a part of its first operand, which is state, with its second. Its result is that
/// state, in the same place.
struct UpdateAttributes {
  /// The new entries go along this axis, from the position of the run on. Without one they replace all.
  std::optional<size_t> axis;
  bool operator==(const UpdateAttributes&) const = default;
};

/// The fused kernels are listed in workloads/ops/table.hpp.
enum class FusedKernel;

/// A fused kernel has a driver of its own. Everything else about it is in its OpDefinition.
struct FusedAttributes {
  FusedKernel kernel;
  const Format* products = nullptr;  ///< If set, an attention casts the operands of its products to this.

  const Format* cache = nullptr;  ///< If set, an attention's k and v are in this, and not in the format of q.
  bool operator==(const FusedAttributes&) const = default;
};

using Attributes =
    std::variant<ContractionAttributes, ElementwiseAttributes, ReductionAttributes, PoolAttributes,
                 ReindexAttributes, GatherAttributes, UpdateAttributes, CastAttributes, FusedAttributes>;

}  // namespace tilesim
