#include <algorithm>
#include <cmath>

#include "isa/numerics/scaled/parts.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/operand_blocks.hpp"
#include "workloads/reference/kinds.hpp"
#include "workloads/reference/matrix_product.hpp"

namespace tilesim {
namespace {

/// Along one axis, a kernel tap connects `count` pairs of an input index and an output index.
struct Pairs {
  int64_t count = 0;
  int64_t input = 0;
  int64_t input_step = 1;
  int64_t output = 0;
  int64_t output_step = 1;
};

/// A convolution reads input i * stride + shift for output i. Its transpose swaps the two sides.
Pairs pairs_of(const WindowAttributes& window, bool transposed, int64_t tap, int64_t inputs,
               int64_t outputs) {
  const int64_t shift = tap * window.dilation - window.padding_before;
  const int64_t strided_size = transposed ? outputs : inputs;
  const int64_t first = shift < 0 ? ceil_div(-shift, window.stride) : 0;
  const int64_t end = std::min(transposed ? inputs : outputs,
                               ceil_div(std::max<int64_t>(strided_size - shift, 0), window.stride));
  const int64_t strided_first = first * window.stride + shift;
  if (transposed) return {end - first, first, 1, strided_first, window.stride};
  return {end - first, strided_first, window.stride, first, 1};
}

void add_multiple(double weight, const double* input, double* output, const Pairs& pairs) {
  if (pairs.input_step == 1 && pairs.output_step == 1) {
    for (int64_t i = 0; i < pairs.count; ++i) output[pairs.output + i] += weight * input[pairs.input + i];
    return;
  }
  for (int64_t i = 0; i < pairs.count; ++i) {
    output[pairs.output + i * pairs.output_step] += weight * input[pairs.input + i * pairs.input_step];
  }
}

class Convolution {
 public:
  Convolution(const Graph& graph, const Operator& op, const ConvAttributes& conv, Sums sums)
      : conv_(conv),
        sums_(sums),
        x_(graph.image_shape(op, op.operands[0])),
        w_(graph.kernel_shape(op)),
        y_(graph.image_shape(op, op.result())) {
    for (const size_t axis : {0, 1}) {
      for (int64_t tap = 0; tap < w_[2 + axis]; ++tap) {
        taps_.at(axis).push_back(
            pairs_of(conv.window.at(axis), conv.transposed, tap, x_[2 + axis], y_[2 + axis]));
      }
    }
  }

  void add(const double* x, std::span<const double> w, double* y) const {
    // A matrix product is faster, but it multiplies the padding too, so a non-finite weight would give NaN.
    const bool by_matrices =
        !conv_.transposed && y_[1] >= 4 * conv_.groups &&
        std::all_of(w.begin(), w.end(), [](double weight) { return std::isfinite(weight); });
    const int64_t bands = ceil_div(y_[2], band_rows());
    parallel_for(y_[0] * (by_matrices ? conv_.groups * bands * filter_parts() : y_[1]),
                 [&](int64_t begin, int64_t end) {
                   std::vector<double> windows;
                   for (int64_t task = begin; task < end; ++task) {
                     if (by_matrices) {
                       const int64_t band = task / filter_parts();
                       add_band(x, w.data(), y,
                                {band / bands, band % bands * band_rows(), task % filter_parts()}, windows);
                     } else {
                       add_plane(x, w.data(), y, task);
                     }
                   }
                 });
  }

 private:
  int64_t band_rows() const {
    constexpr int64_t band_pixels = 112;
    return ceil_div(band_pixels, y_[3]);
  }

  /// A small image is a single band, so its output channels are split between tasks too.
  int64_t filter_parts() const { return y_[2] <= band_rows() && y_[1] / conv_.groups % 2 == 0 ? 2 : 1; }

  /// A band covers some output rows for one part of a group's channels. Groups are numbered across the batch.
  struct Band {
    int64_t group;
    int64_t first_row;
    int64_t part;
  };

  void add_band(const double* x, const double* w, double* y, const Band& band,
                std::vector<double>& windows) const {
    const auto [group, first_row, part] = band;
    const int64_t end_row = std::min(first_row + band_rows(), y_[2]);
    const int64_t pixels = (end_row - first_row) * y_[3];
    const int64_t terms = w_[1] * w_[2] * w_[3];
    const int64_t filters = y_[1] / conv_.groups / filter_parts();
    const int64_t first_plane = (group * filter_parts() + part) * filters;
    windows.assign(terms * pixels, 0);
    for (int64_t term = 0; term < terms; ++term) {
      const Pairs& rows = taps_[0][term / w_[3] % w_[2]];
      const Pairs& columns = taps_[1][term % w_[3]];
      const double* plane = x + (group * w_[1] + term / (w_[2] * w_[3])) * x_[2] * x_[3];
      for (int64_t row = std::max(first_row, rows.output); row < std::min(end_row, rows.output + rows.count);
           ++row) {
        add_multiple(1, plane + (rows.input + (row - rows.output) * rows.input_step) * x_[3],
                     &windows[term * pixels + (row - first_row) * y_[3]], columns);
      }
    }
    add_product({filters, terms, pixels, w + first_plane % y_[1] * terms, windows.data(), pixels,
                 y + (first_plane * y_[2] + first_row) * y_[3], y_[2] * y_[3]},
                sums_);
  }

  /// A plane is one channel of one image.
  void add_plane(const double* x, const double* w, double* y, int64_t plane) const {
    const int64_t group_inputs = x_[1] / conv_.groups;
    const int64_t group_outputs = y_[1] / conv_.groups;
    const int64_t channel = plane % y_[1];
    for (int64_t inner = 0; inner < group_inputs; ++inner) {
      const int64_t input_channel = channel / group_outputs * group_inputs + inner;
      const int64_t kernel = conv_.transposed ? input_channel * group_outputs + channel % group_outputs
                                              : channel * group_inputs + inner;
      add_kernel(x + (plane / y_[1] * x_[1] + input_channel) * x_[2] * x_[3], w + kernel * w_[2] * w_[3],
                 y + plane * y_[2] * y_[3]);
    }
  }

  void add_kernel(const double* input, const double* weight, double* output) const {
    for (const Pairs& rows : taps_[0]) {
      for (const Pairs& columns : taps_[1]) {
        for (int64_t i = 0; i < rows.count; ++i) {
          add_multiple(*weight, input + (rows.input + i * rows.input_step) * x_[3],
                       output + (rows.output + i * rows.output_step) * y_[3], columns);
        }
        ++weight;
      }
    }
  }

  const ConvAttributes& conv_;
  Sums sums_;
  Shape x_;
  Shape w_;
  Shape y_;
  std::array<std::vector<Pairs>, 2> taps_;
};

std::vector<double> multiply_matrices(const Graph& graph, const Operator& op, const ArrayViews& inputs,
                                      Sums sums) {
  constexpr int64_t task_side = 256;
  const Shape a_shape = left_matrix_shape(graph, op);
  const Shape b_shape = right_matrix_shape(graph, op);
  const Shape& shape = graph.type_of(op.result()).shape;
  const int64_t m = shape[shape.size() - 2];
  const int64_t k = a_shape.back();
  const int64_t n = shape.back();
  const bool is_transposed = op.as<MatmulAttributes>().transposes_weights;
  const int64_t row_stride = is_transposed ? 1 : n;
  const int64_t column_stride = is_transposed ? k : 1;
  const std::vector<int64_t> from_a = broadcast_matrices(a_shape, shape);
  const std::vector<int64_t> from_b = broadcast_matrices(b_shape, shape);
  std::vector<double> y(element_count(shape));
  const int64_t bands = ceil_div(n, task_side);
  const int64_t tasks = ceil_div(m, task_side) * bands;
  parallel_for(std::ssize(from_a) * tasks, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t matrix = task / tasks;
      const int64_t row = task % tasks / bands * task_side;
      const int64_t column = task % bands * task_side;
      add_product({std::min(task_side, m - row), k, std::min(task_side, n - column),
                   &inputs[0][(from_a[matrix] * m + row) * k],
                   &inputs[1][from_b[matrix] * k * n + column * column_stride], row_stride,
                   &y[(matrix * m + row) * n + column], n, column_stride},
                  sums);
    }
  });
  return y;
}

std::vector<double> convolve(const Graph& graph, const Operator& op, const ConvAttributes& conv,
                             const ArrayViews& inputs, Sums sums) {
  const Shape shape = graph.image_shape(op, op.result());
  const std::vector<double> moved =
      conv.channels_last ? permuted_values(inputs[0], graph.type_of(op.operands[0]).shape, to_channels_first)
                         : std::vector<double>();
  const double* x = conv.channels_last ? moved.data() : inputs[0].data();
  std::vector<double> y(element_count(shape));
  Convolution(graph, op, conv, sums).add(x, inputs[1], y.data());
  if (conv.channels_last) return permuted_values(y, shape, to_channels_last);
  return y;
}

}  // namespace

std::vector<double> dequantized(const Graph& graph, const Operator& op, size_t side,
                                std::span<const double> codes) {
  const BlockLayout blocks = operand_blocks(graph, op, side).layout;
  const auto table = [&](Table which) {
    const std::string_view name = operand_name::tables.at(side)[which];
    return op.has(name) ? &graph.values[op.operand(name)].data.value() : nullptr;
  };
  std::vector<double> values(codes.begin(), codes.end());
  if (const Tensor* points = table(Table::zero_points)) {
    const std::vector<double> of_blocks = values_of(*points);
    const std::vector<float> each = for_each_element(blocks, {of_blocks.begin(), of_blocks.end()});
    for (size_t i = 0; i < values.size(); ++i) values[i] -= each[i];
  }
  const float common =
      table(Table::tensor_scale) != nullptr ? floats_of(*table(Table::tensor_scale)).front() : 1;
  const std::vector<float> scales = for_each_element(
      blocks, decode_scales(*graph.type_of(op.operands[side]).format, *table(Table::scales), common));
  const double zero_point = real(op.given_scales.at(side).value().zero_point);
  for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - zero_point) * scales[i];
  return values;
}

std::vector<double> evaluate_contraction(const Graph& graph, const Operator& op, ArrayViews inputs,
                                         Sums sums) {
  const int64_t elements = graph.type_of(op.result()).elements();
  if (elements == 0 || inputs[0].empty() || inputs[1].empty()) return std::vector<double>(elements);
  std::array<std::vector<double>, 2> real_values;
  for (const size_t side : {0, 1}) {
    if (op.given_scales.at(side)) {
      inputs[side] = real_values.at(side) = dequantized(graph, op, side, inputs[side]);
    }
  }
  const auto* conv = op.find<ConvAttributes>();
  return conv != nullptr ? convolve(graph, op, *conv, inputs, sums)
                         : multiply_matrices(graph, op, inputs, sums);
}

}  // namespace tilesim
