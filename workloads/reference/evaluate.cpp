#include "workloads/reference/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/reference/calibrate.hpp"
#include "workloads/reference/vector_operators.hpp"

namespace tilesim {
namespace {

/// The pairs of an input and an output index that one kernel tap joins along an axis.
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
  Convolution(const Graph& graph, const Operator& op, const ConvAttributes& conv)
      : conv_(conv),
        x_(graph.image_shape(op, op.inputs[0])),
        w_(graph.type_of(op.inputs[1]).shape),
        y_(graph.image_shape(op, op.result)) {
    for (const size_t axis : {0, 1}) {
      for (int64_t tap = 0; tap < w_[2 + axis]; ++tap) {
        taps_.at(axis).push_back(
            pairs_of(conv.window.at(axis), conv.transposed, tap, x_[2 + axis], y_[2 + axis]));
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

 private:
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
  Shape x_;
  const Shape& w_;
  Shape y_;
  std::array<std::vector<Pairs>, 2> taps_;
};

void multiply_matrices(const Graph& graph, const Operator& op, const double* a, const double* b, double* y) {
  const Shape a_shape = left_matrix_shape(graph, op);
  const Shape& shape = graph.type_of(op.result).shape;
  const int64_t m = shape[shape.size() - 2];
  const int64_t k = a_shape.back();
  const int64_t n = shape.back();
  const std::vector<int64_t> from_a = broadcast_matrices(a_shape, shape);
  const std::vector<int64_t> from_b = broadcast_matrices(graph.type_of(op.inputs[1]).shape, shape);
  parallel_for(std::ssize(from_a) * m, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const double* a_row = a + (from_a[row / m] * m + row % m) * k;
      const double* b_matrix = b + from_b[row / m] * k * n;
      for (int64_t i = 0; i < k; ++i) add_multiple(a_row[i], b_matrix + i * n, y + row * n, {.count = n});
    }
  });
}

std::vector<double> convolve(const Graph& graph, const Operator& op, const ConvAttributes& conv,
                             const Inputs& inputs) {
  const Shape shape = graph.image_shape(op, op.result);
  const std::vector<double> moved =
      conv.channels_last ? permuted_values(inputs[0], graph.type_of(op.inputs[0]).shape, to_channels_first)
                         : std::vector<double>();
  const double* x = conv.channels_last ? moved.data() : inputs[0].data();
  std::vector<double> y(element_count(shape));
  const Convolution convolution(graph, op, conv);
  parallel_for(shape[0] * shape[1], [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      convolution.add_plane(x, inputs[1].data(), y.data(), plane);
    }
  });
  if (conv.channels_last) return permuted_values(y, shape, to_channels_last);
  return y;
}

std::vector<double> before_scale_and_bias(const Graph& graph, const Operator& op, const Inputs& inputs) {
  if (!op.is_matrix()) return evaluate_vector_operator(graph, op, inputs);
  if (const auto* conv = std::get_if<ConvAttributes>(&op.attributes)) {
    return convolve(graph, op, *conv, inputs);
  }
  std::vector<double> y(graph.type_of(op.result).elements());
  multiply_matrices(graph, op, inputs[0].data(), inputs[1].data(), y.data());
  return y;
}

std::vector<double> evaluate_single(const Graph& graph, const Operator& op, const Inputs& inputs,
                                    int log2_scale) {
  std::vector<double> y = before_scale_and_bias(graph, op, inputs);
  const double scale = std::ldexp(1.0, log2_scale);
  for (double& value : y) value *= scale;
  if (op.is_matrix() && inputs.size() > 2) {
    const Shape& shape = graph.type_of(op.result).shape;
    const size_t run = std::holds_alternative<MatmulAttributes>(op.attributes) || has_channels_last(op)
                           ? 1
                           : shape[2] * shape[3];
    for (size_t i = 0; i < y.size(); ++i) y[i] += inputs[2][i / run % inputs[2].size()];
  }
  if (!op.activation.clamps()) return y;
  for (double& value : y) value = std::clamp(value, op.activation.lowest, op.activation.highest);
  return y;
}

}  // namespace

std::vector<std::vector<double>> evaluate(const Graph& graph, const Operator& op,
                                          const std::vector<std::span<const double>>& inputs,
                                          int log2_scale) {
  std::vector<std::vector<double>> results;
  if (const auto* hbc = std::get_if<HbcAttributes>(&op.attributes)) {
    Calibrated calibrated = calibrate(*hbc, inputs, log2_scale, formats::float64);
    results.push_back(std::move(calibrated.predictions));
    results.push_back(std::move(calibrated.bin_ids));
  } else {
    results.push_back(evaluate_single(graph, op, inputs, log2_scale));
  }
  return results;
}

}  // namespace tilesim
