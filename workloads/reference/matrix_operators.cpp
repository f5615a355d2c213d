#include <algorithm>
#include <cmath>

#include "isa/numerics/scaled/parts.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "support/simd_clones.hpp"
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
    if (!conv_.transposed && y_[1] >= 4 * conv_.groups) {
      multiply(x, w.data(), y);
      // A matrix product is faster, but it multiplies the padding too, so a non-finite weight gives NaN. Such
      // a weight shows in the sums, which are in the cache, so the weights need seldom be read again.
      const std::span sums(y, element_count(y_));
      if (is_pointwise() || are_all_finite(sums) || are_all_finite(w)) return;
      std::fill(sums.begin(), sums.end(), 0);
    }
    parallel_for(y_[0] * y_[1], [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) add_plane(x, w.data(), y, plane);
    });
  }

 private:
  bool is_pointwise() const {
    const auto is_one_to_one = [&](size_t axis) {
      return w_[2 + axis] == 1 && taps_.at(axis)[0].count == x_[2 + axis] && x_[2 + axis] == y_[2 + axis];
    };
    return is_one_to_one(0) && is_one_to_one(1);
  }

  /// Each group of each image is a product of its weights and its input after im2col.
  void multiply(const double* x, const double* w, double* y) const {
    const ProductShape shape{y_[1] / conv_.groups, w_[1] * w_[2] * w_[3], y_[2] * y_[3]};
    std::vector<MatrixProduct> products;
    for (int64_t group = 0; group < y_[0] * conv_.groups; ++group) {
      const double* input = x + group * w_[1] * x_[2] * x_[3];
      const BlockReader im2col = [=, this](const MatrixBlock& block, double* buffer) {
        for (int64_t row = 0; row < block.rows; ++row) {
          read_windows(input, block.first_row + row, block.first_column,
                       {buffer + row * block.columns, buffer + (row + 1) * block.columns});
        }
        return MatrixRows{buffer, block.columns};
      };
      double* const output = y + group * shape.m * shape.n;
      products.push_back({w + group % conv_.groups * shape.m * shape.k,
                          is_pointwise() ? strided_matrix(input, shape.n) : im2col, output});
    }
    multiply_all(shape, products, sums_);
  }

  /// Reads what one term of the sum, which is a channel and a tap, takes for consecutive pixels of the
  /// output.
  TILESIM_SIMD_CLONES void read_windows(const double* input, int64_t term, int64_t first_pixel,
                                        std::span<double> values) const {
    const Pairs rows = taps_[0][term / w_[3] % w_[2]];
    const Pairs columns = taps_[1][term % w_[3]];
    const double* plane = input + term / (w_[2] * w_[3]) * x_[2] * x_[3];
    const int64_t width = y_[3];
    const int64_t end_row =
        std::min(rows.output + rows.count, ceil_div(first_pixel + std::ssize(values), width));
    std::fill(values.begin(), values.end(), 0);
    for (int64_t row = std::max(first_pixel / width, rows.output); row < end_row; ++row) {
      const int64_t from = (rows.input + (row - rows.output) * rows.input_step) * x_[3] + columns.input;
      const int64_t to = row * width + columns.output - first_pixel;
      const int64_t end = std::min(columns.count, std::ssize(values) - to);
      for (int64_t i = std::max<int64_t>(-to, 0); i < end; ++i) {
        values[to + i] = plane[from + i * columns.input_step];
      }
    }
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
  std::vector<MatrixProduct> products;
  for (size_t matrix = 0; matrix < from_a.size(); ++matrix) {
    products.push_back({&inputs[0][from_a[matrix] * m * k],
                        strided_matrix(&inputs[1][from_b[matrix] * k * n], row_stride, column_stride),
                        &y[matrix * m * n]});
  }
  multiply_all({m, k, n}, products, sums);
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
    return op.has(name) ? graph.values[op.operand(name)].data : TensorData();
  };
  std::vector<double> values(codes.begin(), codes.end());
  if (const TensorData points = table(Table::zero_points)) {
    const std::vector<double> of_blocks = values_of(points.read());
    const std::vector<float> each = for_each_element(blocks, {of_blocks.begin(), of_blocks.end()});
    for (size_t i = 0; i < values.size(); ++i) values[i] -= each[i];
  }
  const float common = table(Table::tensor_scale) ? floats_of(table(Table::tensor_scale).read()).front() : 1;
  const std::vector<float> scales = for_each_element(
      blocks, decode_scales(*graph.type_of(op.operands[side]).format, table(Table::scales).read(), common));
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
