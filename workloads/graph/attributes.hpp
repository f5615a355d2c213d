// What each kind of operator has beside its inputs.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <variant>
#include <vector>

#include "isa/numerics/tensor.hpp"
#include "support/dispatch.hpp"

namespace tilesim {

struct CastAttributes {
  const Format* to = nullptr;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  BlockLayout blocks;  ///< Only to an MX format.

  bool operator==(const CastAttributes&) const = default;
};

/// A convolution's attributes along its rows, or along its columns.
struct WindowAttributes {
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding_before = 0;
  int64_t padding_after = 0;
  int64_t output_padding = 0;

  bool operator==(const WindowAttributes&) const = default;
};

enum class Algorithm { direct, winograd, automatic };

struct Fraction {
  int64_t numerator = 0;
  int64_t denominator = 1;

  bool operator==(const Fraction&) const = default;
};

/// For each position of a transformed patch, row by row. None for other formats than FP8.
struct WinogradScales {
  Shape input;
  Shape filter;

  bool operator==(const WinogradScales&) const = default;
};

struct WinogradAttributes {
  int64_t tile = 2;  ///< The outputs along one side of a patch.
  // Left empty, these take their defaults.
  std::vector<Fraction> points;
  WinogradScales scales;
  /// It is a constant here, but stands for one that only the run would give.
  bool filter_comes_late = false;

  int64_t side() const { return tile + 2; }
  bool operator==(const WinogradAttributes&) const = default;
};

struct ConvAttributes {
  bool transposed = false;
  int64_t groups = 1;
  bool same_padding = false;  ///< Shape inference turns it into numbers.
  std::array<WindowAttributes, 2> window;
  Algorithm algorithm = Algorithm::direct;
  WinogradAttributes winograd;
  bool channels_last = false;  ///< Of the input and the result. The kernel's layout is the same either way.

  bool operator==(const ConvAttributes&) const = default;
};

struct MatmulAttributes {
  bool flattens = false;            ///< The first operand is read as [any, k], whatever its shape.
  bool transposes_weights = false;  ///< The second operand is [..., n, k].

  bool operator==(const MatmulAttributes&) const = default;
};

/// Histogram binning calibration. Its inputs are the logits, the examples and the positives of each bin, then
/// the segments' values and their lengths or offsets if it has segments, and last the boundaries if it has
/// those.
struct HbcAttributes {
  enum class Segments { none, lengths, offsets };
  enum Input : size_t { logits, examples, positives, segment_values, segment_extents };

  Segments segments = Segments::none;
  bool has_boundaries = false;
  int64_t num_segments = 0;
  int64_t num_bins = 0;  ///< Of one segment. Shape inference fills it in.
  double positive_weight = 1;
  double lower_bound = 0;
  double upper_bound = 1;
  int64_t in_use_after = 0;
  double table_weight = 1;
  const Format* precision = &formats::float64;

  double bin_width() const { return (upper_bound - lower_bound) / static_cast<double>(num_bins); }
  /// Through a wider type, so that the last bit does not depend on the host's FMA unit.
  double logit_shift() const {
    return static_cast<double>(std::log(static_cast<long double>(positive_weight)));
  }
  bool operator==(const HbcAttributes&) const = default;
};

enum class Arithmetic { add, subtract, multiply, divide, minimum, maximum };
inline constexpr std::array arithmetic_names{"add", "sub", "mul", "div", "min", "max"};

/// With broadcasting.
struct ArithmeticAttributes {
  Arithmetic function = Arithmetic::add;

  bool operator==(const ArithmeticAttributes&) const = default;
};

/// `nonzero` gives 0 for a zero and 1 for anything else, as a cast to bool does.
enum class Activation { leaky_relu, sigmoid, tanh, hard_sigmoid, hard_swish, nonzero };
inline constexpr std::array activation_names{"leaky_relu",   "sigmoid",    "tanh",
                                             "hard_sigmoid", "hard_swish", "nonzero"};

struct ActivationAttributes {
  Activation curve = Activation::sigmoid;
  double alpha = 0;  ///< The slope of a leaky relu below zero, or of a hard sigmoid.
  double beta = 0;   ///< The hard sigmoid at zero.

  bool operator==(const ActivationAttributes&) const = default;
};

/// Along axis 1. The inputs are x, scale, bias, mean and variance; or x, and the factor and the offset that
/// those four come to.
struct BatchNormAttributes {
  double epsilon = 0;

  bool operator==(const BatchNormAttributes&) const = default;
};

struct PoolAttributes {
  bool averages = false;
  std::array<int64_t, 2> kernel{1, 1};
  bool same_padding = false;
  std::array<WindowAttributes, 2> window;
  bool channels_last = false;
  bool rounds_up = false;       ///< A last window may reach past the padding, if it starts before that.
  bool counts_padding = false;  ///< In the divisor of an average. What lies past the padding never counts.

  bool operator==(const PoolAttributes&) const = default;
};

/// The mean or the maximum.
struct ReductionAttributes {
  std::vector<size_t> axes;  ///< Ascending.
  bool keeps_axes = false;
  bool averages = true;

  bool operator==(const ReductionAttributes&) const = default;
};

enum class PadMode { constant, reflect, edge, wrap };

struct PadAttributes {
  Shape before;
  Shape after;
  double value = 0;  ///< In real units.
  PadMode mode = PadMode::constant;

  bool operator==(const PadAttributes&) const = default;
};

struct AxisSlice {
  size_t axis = 0;
  int64_t begin = 0;
  int64_t count = 0;
  int64_t step = 1;

  bool operator==(const AxisSlice&) const = default;
};

/// The other axes stay whole.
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

struct SoftmaxAttributes {
  double beta = 1;
  std::vector<size_t> axes;  ///< Ascending. Left empty, it is the last one.

  bool operator==(const SoftmaxAttributes&) const = default;
};

/// Keeps the real values but for the operator's activation, and gives them its quantization, or none.
struct RequantizeAttributes {
  bool operator==(const RequantizeAttributes&) const = default;
};

using Attributes =
    std::variant<CastAttributes, ConvAttributes, MatmulAttributes, HbcAttributes, ArithmeticAttributes,
                 ActivationAttributes, BatchNormAttributes, PoolAttributes, ReductionAttributes,
                 PadAttributes, SliceAttributes, TransposeAttributes, ConcatAttributes, ReshapeAttributes,
                 SoftmaxAttributes, RequantizeAttributes>;

// The kinds that several visitors treat alike. A kind that is in none of them needs a case in each visitor.
template <class T>
concept MatrixKind = OneOf<T, ConvAttributes, MatmulAttributes>;
/// Each element of the result comes from the same place in each input.
template <class T>
concept ElementwiseKind =
    OneOf<T, ArithmeticAttributes, ActivationAttributes, BatchNormAttributes, RequantizeAttributes>;
/// Each element of the result is one of an input, or padding.
template <class T>
concept MovingKind =
    OneOf<T, PadAttributes, SliceAttributes, TransposeAttributes, ConcatAttributes, ReshapeAttributes>;

/// The kinds of one family share their drivers.
enum class Family { cast, matrix, hbc, elementwise, pool, reduction, movement };

/// The range that a result is clamped to, in real units.
struct ClampRange {
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();

  bool clamps() const { return std::isfinite(lowest) || std::isfinite(highest); }
  bool operator==(const ClampRange&) const = default;
};

/// A code q stands for scale * (q - zero_point).
struct Quantization {
  std::vector<float> scales;  ///< One, or one for each index along `axis`.
  int64_t zero_point = 0;
  size_t axis = 0;

  float scale(size_t index = 0) const { return scales[scales.size() > 1 ? index : 0]; }
  bool operator==(const Quantization&) const = default;
};

enum class Unit { tiles, array, host };
inline constexpr std::array<std::string_view, 3> unit_names{"tiles", "vanilla", "host"};

inline std::string_view name_of(Unit unit) { return unit_names.at(static_cast<size_t>(unit)); }

}  // namespace tilesim
