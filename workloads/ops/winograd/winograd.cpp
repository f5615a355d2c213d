#include "workloads/ops/winograd/winograd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "workloads/ops/operand_blocks.hpp"

namespace tilesim {
namespace {

constexpr int64_t taps = 3;

std::optional<std::string> obstacle(const Graph& graph, const Operator& conv) {
  const Shape kernel = graph.kernel_shape(conv);
  const Format& format = *graph.type_of(conv.operands[0]).format;
  if (!format.is_float()) return fmt::format("floats, and the operands are {}", format.name);
  for (const size_t factor : {0, 1}) {
    if (block_of_scales(graph, conv, factor)) return "operands without block scales";
  }
  if (format.is_narrow() != graph.type_of(conv.operands[1]).format->is_narrow()) {
    return "operands of one format, or both narrow";
  }
  if (!conv.epilogue.channel_scales.empty()) return "one scale for all channels";
  if (element_count(kernel) == 0) return "a kernel that is not empty";
  if (kernel[2] != taps || kernel[3] != taps) {
    return fmt::format("a 3x3 kernel, and this one is {}x{}", kernel[2], kernel[3]);
  }
  for (const WindowAttributes& window : conv.as<ConvAttributes>().window) {
    if (window.stride != 1) return fmt::format("stride 1, and the stride is {}", window.stride);
    if (window.dilation != 1) return fmt::format("dilation 1, and the dilation is {}", window.dilation);
  }
  return std::nullopt;
}

Shape scales_against_gain(const Coefficients& matrix) {
  Shape scales;
  for (int64_t row = 0; row < matrix.rows; ++row) {
    for (int64_t column = 0; column < matrix.rows; ++column) {
      scales.push_back(-ceil_log2(matrix.gain(row) * matrix.gain(column)));
    }
  }
  return scales;
}

double transformed_entry(const WinogradMatrices& matrices, const double* kernel, int64_t position) {
  const Coefficients& matrix = matrices.filter_numerators;
  const int64_t row = position / matrix.rows;
  const int64_t column = position % matrix.rows;
  double sum = 0;
  for (int64_t tap = 0; tap < taps * taps; ++tap) {
    const double coefficient = matrix.at(row, tap / taps) * matrix.at(column, tap % taps);
    if (coefficient != 0) sum += coefficient * kernel[tap];
  }
  return sum / (matrices.filter_denominators[row] * matrices.filter_denominators[column]);
}

}  // namespace

void check_winograd(const Graph& graph, const Operator& conv) {
  if (const auto needed = obstacle(graph, conv); needed && conv.algorithm() == Algorithm::winograd) {
    conv.refuse(fmt::format("algorithm winograd needs {}; 'auto' takes it only where it can", *needed));
  }
  const Value& x = graph.values[conv.operands[0]];
  if (conv.hints.winograd.scales != WinogradScales() && !x.type.format->is_narrow()) {
    conv.refuse("winograd_scales is only for FP8, and " + describe(x));
  }
  if ((conv.hints.plan || conv.hints.blocks) && conv.algorithm() == Algorithm::automatic) {
    conv.refuse("a plan is for one algorithm, so it does not go with 'auto'");
  }
  if (conv.hints.plan && conv.hints.plan->patch_steps && conv.algorithm() == Algorithm::direct) {
    conv.refuse("the plan has patch_steps, which need 'algorithm: winograd'");
  }
}

bool may_use_winograd(const Graph& graph, const Operator& op) {
  return op.is<ConvAttributes>() && op.algorithm() != Algorithm::direct && !obstacle(graph, op);
}

WinogradMatrices winograd_matrices(const WinogradAttributes& winograd) {
  // These are Lavin and Gray's interpolation points.
  constexpr std::array<Fraction, 5> usual_points{{{0}, {1}, {-1}, {2}, {-2}}};
  if (!winograd.points.empty()) return cook_toom_matrices(winograd.points);
  return cook_toom_matrices(std::span(usual_points).first(winograd.side() - 1));
}

WinogradScales winograd_scales(const Graph& graph, const Operator& conv) {
  if (!graph.type_of(conv.operands[0]).format->is_narrow()) return {};
  const WinogradAttributes& winograd = conv.hints.winograd;
  const WinogradMatrices matrices = winograd_matrices(winograd);
  WinogradScales scales = winograd.scales;
  if (scales.input.empty()) scales.input = scales_against_gain(matrices.input);
  if (scales.filter.empty()) scales.filter = scales_against_gain(matrices.filter);
  return scales;
}

PatchSteps patch_counts(const Graph& graph, const Operator& conv) {
  const Shape y = graph.image_shape(conv, conv.result());
  const int64_t tile = conv.hints.winograd.tile;
  return {y[0], ceil_div(y[2], tile), ceil_div(y[3], tile)};
}

int64_t winograd_mac_count(const Graph& graph, const Operator& conv) {
  return checked_multiply(checked_product(patch_counts(graph, conv)),
                          transformed_filter_type(graph, conv).elements());
}

TensorType transformed_filter_type(const Graph& graph, const Operator& conv) {
  const int64_t groups = conv.as<ConvAttributes>().groups;
  const int64_t side = conv.hints.winograd.side();
  return {graph.type_of(conv.operands[1]).format,
          {groups, side * side, graph.image_shape(conv, conv.operands[0])[1] / groups,
           graph.image_shape(conv, conv.result())[1] / groups}};
}

bool is_known_before_the_run(const Graph& graph, ValueId id) {
  const std::vector<const Operator*> casts = graph.casts_before(id);
  return graph.values[graph.cast_origin(id)].role == Role::constant &&
         std::none_of(casts.begin(), casts.end(),
                      [](const Operator* cast) { return cast->has(operand_name::log2_scale); });
}

Tensor transform_filter(const Graph& graph, const Operator& conv, const Tensor& kernel) {
  const TensorType type = transformed_filter_type(graph, conv);
  const WinogradMatrices matrices = winograd_matrices(conv.hints.winograd);
  const Shape scales = winograd_scales(graph, conv).filter;
  const std::vector<double> weights = values_of(kernel);
  const int64_t inputs = type.shape[2];
  const int64_t outputs = type.shape[3];
  std::vector<double> transformed;
  transformed.reserve(type.elements());
  for (int64_t group = 0; group < type.shape[0]; ++group) {
    for (int64_t position = 0; position < type.shape[1]; ++position) {
      const double factor = scales.empty() ? 1 : std::ldexp(1.0, static_cast<int>(scales[position]));
      for (int64_t pair = 0; pair < inputs * outputs; ++pair) {
        const int64_t first_tap =
            ((group * outputs + pair % outputs) * inputs + pair / outputs) * taps * taps;
        transformed.push_back(factor * transformed_entry(matrices, &weights[first_tap], position));
      }
    }
  }
  return tensor_of(type, transformed);
}

}  // namespace tilesim
