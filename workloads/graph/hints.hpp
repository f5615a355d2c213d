#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/numerics/tensor.hpp"

namespace tilesim {

enum class Unit { tiles, array, host };
inline constexpr std::array<std::string_view, 3> unit_names{"tiles", "vanilla", "host"};

inline std::string_view name_of(Unit unit) { return unit_names.at(static_cast<size_t>(unit)); }

enum class Algorithm { direct, winograd, automatic };
inline constexpr std::array<std::string_view, 3> algorithm_names{"direct", "winograd", "auto"};

inline std::string_view name_of(Algorithm algorithm) {
  return algorithm_names.at(static_cast<size_t>(algorithm));
}

struct Fraction {
  int64_t numerator = 0;
  int64_t denominator = 1;

  bool operator==(const Fraction&) const = default;
};

/// Each position of a transformed patch has a log2 scale, in row-major order. Only narrow formats have them.
struct WinogradScales {
  Shape input;
  Shape filter;

  bool operator==(const WinogradScales&) const = default;
};

struct WinogradAttributes {
  int64_t tile = 2;  ///< A patch has this many outputs along each side.
  // The next two take their defaults if they are empty.
  std::vector<Fraction> points;
  WinogradScales scales;
  /// The filter is a constant in this graph, but is treated as if it were only known at run time.
  bool filter_comes_late = false;

  int64_t side() const { return tile + 2; }
  bool operator==(const WinogradAttributes&) const = default;
};

/// A scale rule chooses the log2 scales that the user does not give.
struct ScaleRule {
  enum class Method { largest, percentile, least_error };

  Method method = Method::largest;
  double percentile = 99.99;
  bool per_channel = false;  ///< Each output channel of constant weights gets a scale of its own.
};

inline constexpr std::array<std::string_view, 3> scale_method_names{"largest", "percentile", "least_error"};

/// A precision gives the formats to convert an operator to, and how to round and scale narrow operands.
struct Precision {
  const Format* format = nullptr;
  const Format* weight_format = nullptr;
  Rounding rounding = Rounding::nearest_even;
  ScaleRule rule;
  std::array<std::optional<int64_t>, 2> scales;
  /// Each output channel has a scale here, unless this is empty. `scales[1]` is then the lowest of them.
  Shape weight_scales;
  const Format* activation_format = nullptr;  ///< By default this follows from `format`.
  const Format* attention_format = nullptr;
  const Format* kv_format = nullptr;  ///< An attention's keys and values are kept in this.
  std::optional<double> smoothing;    ///< This is SmoothQuant's alpha.
  std::vector<double>
      smoothing_factors;  ///< Each input channel is divided by one, and its weights multiplied.
};

inline constexpr std::array matrix_operand_names{"input", "weights"};

/// Each axis is one loop of a convolution or a matrix product.
enum class Axis { group, batch, row, column, in, out };

inline constexpr std::array all_axes{Axis::group, Axis::batch, Axis::row, Axis::column, Axis::in, Axis::out};

template <class T>
struct PerAxis {
  std::array<T, all_axes.size()> items{};

  constexpr T& operator[](Axis axis) { return items[static_cast<size_t>(axis)]; }
  constexpr const T& operator[](Axis axis) const { return items[static_cast<size_t>(axis)]; }
  bool operator==(const PerAxis&) const = default;
};

using AxisCounts = PerAxis<int64_t>;

inline constexpr AxisCounts all_ones{{1, 1, 1, 1, 1, 1}};
inline constexpr PerAxis<std::string_view> axis_names{
    {"groups", "batch", "rows", "columns", "in_channels", "out_channels"}};

constexpr int64_t product_of(const AxisCounts& counts) {
  int64_t product = 1;
  for (const int64_t count : counts.items) product *= count;
  return product;
}

/// The kernel's rows and its columns are each split into this many temporal steps.
using KernelSteps = std::array<int64_t, 2>;

inline constexpr KernelSteps whole_kernel{1, 1};
inline constexpr std::array<std::string_view, 2> kernel_axis_names{"kernel_rows", "kernel_columns"};

/// Winograd's algorithm goes through the patches in this many steps along each of `patch_axes`.
using PatchSteps = std::array<int64_t, 3>;
inline constexpr std::array patch_axes{Axis::batch, Axis::row, Axis::column};

/// A plan choice says how a matrix operator is tiled. The planner makes it, unless the workload pins it.
struct PlanChoice {
  AxisCounts spatial = all_ones;            ///< Each axis is split over this many tiles.
  AxisCounts temporal = all_ones;           ///< A tile works through its shard in this many steps.
  bool swap_operands = false;               ///< The first operand is loaded as the weights.
  bool im2col = false;                      ///< Kernel positions share weight blocks with the input channels.
  KernelSteps kernel_steps = whole_kernel;  ///< Each of these further steps covers part of the kernel.
  bool transpose_first = false;             ///< The input is first copied to put its channels innermost.
  bool groups_in_lanes = false;             ///< Groups of few channels share weight blocks, side by side.
  /// Only Winograd's algorithm has patch steps. The other fields then describe the products of one step.
  std::optional<PatchSteps> patch_steps;

  bool operator==(const PlanChoice&) const = default;
};

/// A block choice says how a matrix operator is tiled to fit the array's buffers.
struct BlockChoice {
  std::array<int64_t, 3> sizes{};
  bool n_outermost = false;

  bool operator==(const BlockChoice&) const = default;
};

inline constexpr std::array<std::string_view, 3> block_axis_names{"pixels", "filters", "terms"};

/// Hints say how the user wants an operator to be run.
struct Hints {
  std::optional<Unit> unit;
  Precision precision;  ///< The conversion pass fills in the scales that it chooses.
  const Format* partials = nullptr;
  Algorithm algorithm = Algorithm::direct;
  WinogradAttributes winograd;
  std::optional<PlanChoice> plan;
  std::optional<BlockChoice> blocks;
  bool is_overridden = false;     ///< An override names the operator, so it is not merged into an attention.
  bool works_in_float32 = false;  ///< The operator is part of a norm, and no conversion narrows it.
  bool stays_wide = false;  ///< Only an override narrows this contraction, which is a language model's head.
  bool starts_layer = false;  ///< A language model repeats its operators from here on.
};

}  // namespace tilesim
