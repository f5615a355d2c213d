#include "workloads/drivers/array/products.hpp"

#include "support/arithmetic.hpp"
#include "workloads/drivers/array/operand_views.hpp"
#include "workloads/drivers/array/winograd.hpp"
#include "workloads/drivers/common/epilogue.hpp"
#include "workloads/drivers/tile/matrix/loops.hpp"
#include "workloads/ops/contraction.hpp"

namespace tilesim {
namespace {

using Slides = std::array<Slide, 2>;

/// Completes the instruction with its operands. Unless the input is packed, `work` already says where it is.
void run_product(HostEmitter& emitter, Convolve work, const OperandViews& input, const OperandViews& filter) {
  const Shape& strides = filter.codes.at.strides;
  if (input.encoding.is_packed) work.input.at = input.codes.at;
  work.input.format = input.unit_format;
  work.filter = {
      filter.unit_format,
      {filter.codes.at.address, {strides[0], strides[1], strides[filter.codes.shape[3] > 1 ? 3 : 2]}}};
  work.input_zero_point = input.zero_point;
  work.scale = emitter.scale();
  work.input_encoding = input.placed_encoding();
  work.filter_encoding = filter.placed_encoding();
  emitter.code().run(std::move(work));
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
    emitter.pad(x, {0, 0, slides[0].padding, slides[1].padding}, image,
                real(OperandViews(emitter, 0).zero_point));
  }
  const View windows = windows_of(image, slides);
  const View gathered = emitter.scratch(*x.format, windows.shape);
  emitter.copy(windows, gathered);
  return as_matrix(gathered).value();
}

/// The kernel's codes must be row-major.
void convolve(HostEmitter& emitter, View x, const OperandViews& kernel, const View& y, Slides slides,
              Staging staging) {
  const int64_t groups = emitter.op().as<ConvAttributes>().groups;
  const std::optional<View> matrix =
      staging == Staging::im2col ? im2col(emitter, x, slides) : matrix_in_place(x, slides);
  if (matrix && allows_im2col(emitter.graph(), emitter.op())) {
    x = *matrix;
    for (Slide& slide : slides) slide = {slide.outputs, slide.outputs};
  }
  run_product(emitter,
              {groups,
               x.shape[0],
               x.shape[1] / groups,
               y.shape[1] / groups,
               slides[0],
               slides[1],
               by_pixels(x, groups),
               {},
               by_pixels(y, groups)},
              OperandViews(emitter, 0), kernel);
}

/// Copies a phase's taps of the kernel or of a table, in reverse, into a row-major buffer.
View reversed_taps(HostEmitter& emitter, const View& all, const std::array<const Phase*, 2>& phases) {
  if (all.at.strides[3] == 0) return all;
  View taps = all.split(3, emitter.kernel().shape[2]);
  for (const size_t axis : {0, 1}) {
    const Phase& phase = *phases.at(axis);
    taps = taps.sliced(3 + axis, phase.first_tap + (phase.taps - 1) * phase.tap_step, phase.taps,
                       -phase.tap_step);
  }
  View copy = emitter.scratch(*taps.format, taps.shape);
  emitter.copy(taps, copy);
  return copy.merged(3, 2).value();
}

/// Emits one phase of a transposed convolution as a dense convolution with that phase's taps reversed.
void convolve_phase(HostEmitter& emitter, const View& x, View y, const std::array<const Field*, 2>& fields,
                    const std::array<const Phase*, 2>& phases, Staging staging) {
  Slides slides;
  for (const size_t axis : {0, 1}) {
    const Field& field = *fields.at(axis);
    const Phase& phase = *phases.at(axis);
    const int64_t outputs = ceil_div(field.output_extent - phase.output_offset, field.output_step);
    const int64_t last = phase.taps - 1;
    slides.at(axis) = {field.input_extent, outputs,
                       phase.taps,         1,
                       -phase.input_step,  -(field.origin + phase.first_input + last * phase.input_step)};
    y = y.sliced(2 + axis, phase.output_offset, outputs, field.output_step);
  }
  const size_t mark = emitter.code().mark();
  const OperandViews kernel = OperandViews(emitter, 1).changed([&](const View& part) {
    return reversed_taps(emitter, part, phases);
  });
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
  const View sums = is_in_place ? y : emitter.scratch(sums_format(emitter.graph(), emitter.op()), y.shape);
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
    convolve(emitter, x, OperandViews(emitter, 1), sums, slides, staging);
  }
  if (!is_in_place || has_epilogue(emitter.op())) emit_epilogue(emitter, sums, y, 1);
}

/// Emits a batched matrix product into [matrices, M, N]. An operand with only one matrix is broadcast.
void multiply_matrices(HostEmitter& emitter, const OperandViews& a, const OperandViews& b, const View& y) {
  const auto broadcast = [](View view) {
    if (view.shape[0] == 1) view.at.strides[0] = 0;
    return view;
  };
  const OperandViews input = a.changed([&](View view) {
    view.at.strides[1] = 0;
    return broadcast(std::move(view));
  });
  run_product(emitter,
              {.groups = y.shape[0],
               .channels = left_matrix_shape(emitter.graph(), emitter.op()).back(),
               .n = y.shape[2],
               .columns = {y.shape[1], y.shape[1]},
               .input = input.codes.typed(),
               .result = {y.format,
                          {y.at.address, {broadcast(y).at.strides[0], 0, y.at.strides[2], y.at.strides[1]}}}},
              input, b.changed(broadcast));
}

void emit_matmul(HostEmitter& emitter) {
  const Graph& graph = emitter.graph();
  const Operator& op = emitter.op();
  const View result = emitter.result();
  const View sums = needs_wide_sums(op) ? emitter.scratch(sums_format(graph, op), result.shape) : result;
  const OperandViews a(emitter, 0);
  const OperandViews b(emitter, 1);
  const Shape matrix{a.codes.shape[3], b.codes.shape[1]};
  const int64_t count = element_count(result.shape) / element_count(matrix);
  const View y = dense_view(sums.at.address, *sums.format, concatenated({count}, matrix));
  if (b.codes.shape[0] == count && (a.codes.shape[0] == 1 || a.codes.shape[0] == count)) {
    multiply_matrices(emitter, a, b, y);
  } else {
    const std::vector<int64_t> from_a = broadcast_matrices(left_matrix_shape(graph, op), result.shape);
    const std::vector<int64_t> from_b = broadcast_matrices(right_matrix_shape(graph, op), result.shape);
    const auto one_of = [](const OperandViews& all, int64_t index) {
      return all.changed([&](const View& view) { return view.sliced(0, index, 1); });
    };
    for (int64_t index = 0; index < count; ++index) {
      multiply_matrices(emitter, one_of(a, from_a[index]), one_of(b, from_b[index]), y.sliced(0, index, 1));
    }
  }
  if (has_epilogue(op)) emit_epilogue(emitter, sums, result, result.shape.size() - 1);
}

}  // namespace

void emit_matrix_operator(HostEmitter& emitter, Staging staging) {
  const auto* conv = emitter.op().find<ConvAttributes>();
  if (element_count(emitter.operand(0).shape) == 0 || element_count(emitter.operand(1).shape) == 0) {
    const View zeros = emitter.scratch(sums_format(emitter.graph(), emitter.op()), emitter.result().shape);
    emitter.fill(zeros, 0);
    return emit_epilogue(emitter, zeros, emitter.result(), channel_axis(emitter.graph(), emitter.op()));
  }
  if (conv == nullptr) return emit_matmul(emitter);
  if (emitter.op().algorithm() == Algorithm::winograd) return emit_winograd(emitter, *conv);
  emit_conv(emitter, *conv, staging);
}

}  // namespace tilesim
