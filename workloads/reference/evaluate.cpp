#include "workloads/reference/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/reference/calibrate.hpp"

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
        x_(graph.type_of(op.inputs[0]).shape),
        w_(graph.type_of(op.inputs[1]).shape),
        y_(graph.type_of(op.result).shape) {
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
  const Shape& x_;
  const Shape& w_;
  const Shape& y_;
  std::array<std::vector<Pairs>, 2> taps_;
};

void multiply_matrices(const Graph& graph, const Operator& op, const double* a, const double* b, double* y) {
  const Shape& a_shape = graph.type_of(op.inputs[0]).shape;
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

std::vector<double> evaluate_linear(const Graph& graph, const Operator& op,
                                    const std::vector<std::span<const double>>& inputs, int log2_scale) {
  const Shape& shape = graph.type_of(op.result).shape;
  std::vector<double> y(element_count(shape));
  if (op.is_cast()) {
    std::copy(inputs[0].begin(), inputs[0].end(), y.begin());
  } else if (const auto* conv = std::get_if<ConvAttributes>(&op.attributes)) {
    const Convolution convolution(graph, op, *conv);
    parallel_for(shape[0] * shape[1], [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        convolution.add_plane(inputs[0].data(), inputs[1].data(), y.data(), plane);
      }
    });
  } else {
    multiply_matrices(graph, op, inputs[0].data(), inputs[1].data(), y.data());
  }
  const double scale = std::ldexp(1.0, log2_scale);
  for (double& value : y) value *= scale;
  if (inputs.size() > 2) {
    for (int64_t i = 0; i < std::ssize(y); ++i) y[i] += inputs[2][i / (shape[2] * shape[3]) % shape[1]];
  }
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
    results.push_back(evaluate_linear(graph, op, inputs, log2_scale));
  }
  return results;
}

}  // namespace tilesim
