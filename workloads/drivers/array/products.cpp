#include "workloads/drivers/array/products.hpp"

#include "support/arithmetic.hpp"
#include "workloads/drivers/array/winograd.hpp"
#include "workloads/drivers/common/epilogue.hpp"
#include "workloads/drivers/tile/matrix/loops.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/quantization.hpp"

namespace tilesim {
namespace {

using Slides = std::array<Slide, 2>;

int64_t zero_point_of(const HostEmitter& emitter) {
  return emitter.op().epilogue.quantization ? quantization_of(emitter.graph(), emitter.op(), 0).zero_point
                                            : 0;
}

/// Flattens rows and columns into one pixel axis. The row stride must be the width times the column stride.
Typed by_pixels(const View& image, int64_t groups) {
  return {image.format, {image.at.address, permuted(image.split(1, groups).at.strides, {1, 0, 2, 4})}};
}

int64_t reach_of(const Slide& slide) {
  return (slide.outputs - 1) * slide.stride + (slide.taps - 1) * slide.dilation + 1;
}

bool is_padded(const Slides& slides) {
  return std::any_of(slides.begin(), slides.end(),
                     [](const Slide& slide) { return slide.padding != 0 || reach_of(slide) > slide.inputs; });
}

/// Views a padded image as [batch, channels, kernel rows, kernel columns, output rows, output columns].
View windows_of(View image, const Slides& slides) {
  for (const size_t axis : {0, 1}) {
    const Slide& slide = slides.at(axis);
    image = image.with_taps(2 + axis, slide.taps, slide.dilation)
                .sliced(2 + axis, 0, slide.outputs, slide.stride);
  }
  return image.permuted({0, 1, 4, 5, 2, 3});
}

/// Views the windows as [batch, K, 1, pixels], if K and the pixels can each be given a single stride.
std::optional<View> as_matrix(const View& windows) {
  const std::optional<View> pixels = windows.merged(4, 2);
  const std::optional<View> matrix = pixels ? pixels->merged(1, 3) : std::nullopt;
  return matrix ? std::optional(matrix->split(2, 1)) : std::nullopt;
}

/// Views the input as a matrix without im2col if possible, as when the kernel spans the input's rows.
std::optional<View> matrix_in_place(const View& x, const Slides& slides) {
  if (is_padded(slides)) return std::nullopt;
  const View windows = windows_of(x, slides);
  return element_count(windows.shape) <= element_count(x.shape) ? as_matrix(windows) : std::nullopt;
}

View im2col(HostEmitter& emitter, const View& x, const Slides& slides) {
  View image = x;
  if (is_padded(slides)) {
    image = emitter.scratch(*x.format, {x.shape[0], x.shape[1], reach_of(slides[0]), reach_of(slides[1])});
    emitter.pad(x, {0, 0, slides[0].padding, slides[1].padding}, image, real(zero_point_of(emitter)));
  }
  const View windows = windows_of(image, slides);
  const View gathered = emitter.scratch(*x.format, windows.shape);
  emitter.copy(windows, gathered);
  return as_matrix(gathered).value();
}

/// The kernel must be row-major, with the shape [output channels, input channels of a group, rows, columns].
void convolve(HostEmitter& emitter, View x, const View& kernel, const View& y, Slides slides,
              Staging staging) {
  const int64_t groups = emitter.op().as<ConvAttributes>().groups;
  if (const auto matrix =
          staging == Staging::im2col ? im2col(emitter, x, slides) : matrix_in_place(x, slides)) {
    x = *matrix;
    for (Slide& slide : slides) slide = {slide.outputs, slide.outputs};
  }
  const int64_t n = y.shape[1] / groups;
  const int64_t k = element_count(kernel.shape) / y.shape[1];
  emitter.code().run(
      Convolve{groups,
               x.shape[0],
               x.shape[1] / groups,
               n,
               slides[0],
               slides[1],
               by_pixels(x, groups),
               {kernel.format, dense(kernel.at.address, {groups, n, k}, kernel.format->bytes())},
               by_pixels(y, groups),
               zero_point_of(emitter),
               emitter.scale()});
}

/// Emits one phase of a transposed convolution as a dense convolution with that phase's taps reversed.
void convolve_phase(HostEmitter& emitter, const View& x, View y, const std::array<const Field*, 2>& fields,
                    const std::array<const Phase*, 2>& phases, Staging staging) {
  const int64_t groups = emitter.op().as<ConvAttributes>().groups;
  View taps = emitter.kernel().split(0, groups).permuted({0, 2, 1, 3, 4});
  Slides slides;
  for (const size_t axis : {0, 1}) {
    const Field& field = *fields.at(axis);
    const Phase& phase = *phases.at(axis);
    const int64_t outputs = ceil_div(field.output_extent - phase.output_offset, field.output_step);
    const int64_t last = phase.taps - 1;
    slides.at(axis) = {field.input_extent, outputs,
                       phase.taps,         1,
                       -phase.input_step,  -(field.origin + phase.first_input + last * phase.input_step)};
    taps = taps.sliced(3 + axis, phase.first_tap + last * phase.tap_step, phase.taps, -phase.tap_step);
    y = y.sliced(2 + axis, phase.output_offset, outputs, field.output_step);
  }
  const size_t mark = emitter.code().mark();
  const View kernel = emitter.scratch(*taps.format, taps.shape);
  emitter.copy(taps, kernel);
  const bool is_strided = fields[0]->output_step * fields[1]->output_step > 1;
  const View outputs = is_strided ? emitter.scratch(*y.format, y.shape) : y;
  convolve(emitter, x, kernel, outputs, slides, staging);
  if (is_strided) emitter.copy(outputs, y);
  emitter.code().release(mark);
}

void convolve_transposed(HostEmitter& emitter, const ConvAttributes& conv, const View& x, const View& y,
                         Staging staging) {
  const Shape kernel = emitter.kernel().shape;
  const Field rows = transposed_field(conv.window[0], x.shape[2], kernel[2], y.shape[2]);
  const Field columns = transposed_field(conv.window[1], x.shape[3], kernel[3], y.shape[3]);
  if (!rows.feeds_every_output() || !columns.feeds_every_output()) emitter.fill(y, 0);
  for (const Phase& row : rows.phases) {
    for (const Phase& column : columns.phases) {
      convolve_phase(emitter, x, y, {&rows, &columns}, {&row, &column}, staging);
    }
  }
}

void emit_conv(HostEmitter& emitter, const ConvAttributes& conv, Staging staging) {
  View x = emitter.as_image(emitter.operand(0));
  const View y = emitter.as_image(emitter.result());
  if (staging == Staging::channels_first) {
    const View staged = emitter.scratch(*x.format, x.shape);
    emitter.copy(x, staged);
    x = staged;
  }
  const bool is_in_place = !needs_wide_sums(emitter.op()) && staging != Staging::channels_first;
  const View sums = is_in_place ? y : emitter.scratch(wide_sums(*x.format), y.shape);
  if (conv.transposed) {
    convolve_transposed(emitter, conv, x, sums, staging);
  } else {
    const View kernel = emitter.kernel();
    Slides slides;
    for (const size_t axis : {0, 1}) {
      const WindowAttributes& window = conv.window.at(axis);
      slides.at(axis) = {x.shape[2 + axis], y.shape[2 + axis], kernel.shape[2 + axis],
                         window.stride,     window.dilation,   window.padding_before};
    }
    convolve(emitter, x, kernel, sums, slides, staging);
  }
  if (!is_in_place || has_epilogue(emitter.op())) emit_epilogue(emitter, sums, y, 1);
}

/// The returned view has the shape [matrices, rows, columns].
View as_matrices(const View& view, int64_t rows, int64_t columns) {
  return dense_view(view.at.address, *view.format,
                    {element_count(view.shape) / (rows * columns), rows, columns});
}

/// Emits a batched matrix product. An operand with only one matrix is broadcast over the batch.
void multiply_matrices(HostEmitter& emitter, const View& a, const View& b, const View& y) {
  const auto step = [](const View& view) { return view.shape[0] > 1 ? view.at.strides[0] : 0; };
  const auto by_rows = [&](const View& view) {
    return Typed{view.format, {view.at.address, {step(view), 0, view.at.strides[2], view.at.strides[1]}}};
  };
  emitter.code().run(
      Convolve{.groups = y.shape[0],
               .channels = a.shape[2],
               .n = y.shape[2],
               .columns = {y.shape[1], y.shape[1]},
               .input = by_rows(a),
               .filter = {b.format, {b.at.address, {step(b), b.at.strides[2], b.at.strides[1]}}},
               .result = by_rows(y),
               .input_zero_point = zero_point_of(emitter),
               .scale = emitter.scale()});
}

void emit_matmul(HostEmitter& emitter) {
  const Shape left = left_matrix_shape(emitter.graph(), emitter.op());
  const View right = emitter.operand(1);
  const View result = emitter.result();
  const int64_t k = left.back();
  const View sums =
      needs_wide_sums(emitter.op()) ? emitter.scratch(wide_sums(*right.format), result.shape) : result;
  const View b = emitter.op().as<MatmulAttributes>().transposes_weights
                     ? as_matrices(right, result.shape.back(), k).permuted({0, 2, 1})
                     : as_matrices(right, k, result.shape.back());
  // If all matrices use the same weights, they are stacked along M into one product.
  const int64_t rows = b.shape[0] == 1 ? element_count(left) / k : left[left.size() - 2];
  const View a = as_matrices(emitter.operand(0), rows, k);
  const View y = as_matrices(sums, rows, b.shape[2]);
  if (b.shape[0] == y.shape[0] && (a.shape[0] == 1 || a.shape[0] == y.shape[0])) {
    multiply_matrices(emitter, a, b, y);
  } else {
    const std::vector<int64_t> from_a = broadcast_matrices(left, result.shape);
    const std::vector<int64_t> from_b = broadcast_matrices(right.shape, result.shape);
    for (int64_t index = 0; index < y.shape[0]; ++index) {
      multiply_matrices(emitter, a.sliced(0, from_a[index], 1), b.sliced(0, from_b[index], 1),
                        y.sliced(0, index, 1));
    }
  }
  if (has_epilogue(emitter.op())) emit_epilogue(emitter, sums, result, result.shape.size() - 1);
}

}  // namespace

void emit_matrix_operator(HostEmitter& emitter, Staging staging) {
  const auto* conv = emitter.op().find<ConvAttributes>();
  if (element_count(emitter.operand(0).shape) == 0 || element_count(emitter.operand(1).shape) == 0) {
    const View zeros = emitter.scratch(wide_sums(*emitter.operand(0).format), emitter.result().shape);
    emitter.fill(zeros, 0);
    return emit_epilogue(emitter, zeros, emitter.result(), channel_axis(emitter.graph(), emitter.op()));
  }
  if (conv == nullptr) return emit_matmul(emitter);
  if (emitter.op().algorithm() == Algorithm::winograd) return emit_winograd(emitter, *conv);
  emit_conv(emitter, *conv, staging);
}

}  // namespace tilesim
