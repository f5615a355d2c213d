// What each kind of operator has beside its inputs.
#pragma once

#include <array>
#include <cmath>
#include <variant>
#include <vector>
#include "isa/numerics/tensor.hpp"

namespace tilesim {

struct CastAttributes {
  const Format* to = nullptr;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;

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
  bool filter_comes_late =
      false;  ///< It is a constant here, but stands for one that only the run would give.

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

  bool operator==(const ConvAttributes&) const = default;
};

struct MatmulAttributes {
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

using Attributes = std::variant<CastAttributes, ConvAttributes, MatmulAttributes, HbcAttributes>;

}  // namespace tilesim
