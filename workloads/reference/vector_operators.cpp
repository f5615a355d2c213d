#include "workloads/reference/vector_operators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/arithmetic.hpp"
#include "workloads/graph/arithmetic.hpp"
#include "workloads/graph/vector_shapes.hpp"

namespace tilesim {
namespace {

using Values = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Through a wider type, so that the last bit does not depend on the host's FMA unit.
double exponential(double x) { return static_cast<double>(std::exp(static_cast<long double>(x))); }

double activation_at(const ActivationAttributes& curve, double x) {
  switch (curve.curve) {
    case Activation::leaky_relu:
      return x < 0 ? curve.alpha * x : x;
    case Activation::sigmoid:
      return 1 / (1 + exponential(-x));
    case Activation::tanh:
      return static_cast<double>(std::tanh(static_cast<long double>(x)));
    case Activation::hard_sigmoid:
      return std::clamp(curve.alpha * x + curve.beta, 0.0, 1.0);
    case Activation::hard_swish:
      return std::clamp(curve.alpha * x + curve.beta, 0.0, 1.0) * x;
    case Activation::nonzero:
      return x != 0 ? 1 : 0;
  }
  unreachable("the curve is one of these");
}

/// The index that stands in for one outside [0, size), or -1 for the constant.
int64_t padded_index(PadMode mode, int64_t index, int64_t size) {
  if (index >= 0 && index < size) return index;
  if (mode == PadMode::constant) return -1;
  if (mode == PadMode::edge || size == 1) return index < 0 ? 0 : size - 1;
  const int64_t period = mode == PadMode::wrap ? size : 2 * size - 2;
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - phase;
}

class Evaluator {
 public:
  Evaluator(const Graph& graph, const Operator& op, const Inputs& inputs)
      : graph_(graph),
        op_(op),
        inputs_(inputs),
        x_(inputs.front()),
        x_shape_(graph.type_of(op.inputs.front()).shape),
        y_shape_(graph.type_of(op.result).shape) {}

  Values operator()(const ArithmeticAttributes& arithmetic) const {
    Values y = broadcast(0);
    const Values second = broadcast(1);
    for (size_t i = 0; i < y.size(); ++i) y[i] = result_of(arithmetic.function, y[i], second[i]);
    return y;
  }

  Values operator()(const ActivationAttributes& curve) const {
    Values y(x_.begin(), x_.end());
    for (double& value : y) value = activation_at(curve, value);
    return y;
  }

  Values operator()(const BatchNormAttributes& norm) const {
    Values y(x_.begin(), x_.end());
    const size_t run = row_major_strides(y_shape_)[1];
    for (size_t first = 0; first < y.size(); first += run) {
      const size_t channel = first / run % y_shape_[1];
      const double mean = inputs_.size() > 3 ? inputs_[3][channel] : 0;
      const double deviation = inputs_.size() > 3 ? std::sqrt(inputs_[4][channel] + norm.epsilon) : 1;
      for (double& value : std::span(y).subspan(first, run)) {
        value = (value - mean) / deviation * inputs_[1][channel] + inputs_[2][channel];
      }
    }
    return y;
  }

  Values operator()(const PoolAttributes& pool) const {
    const Values x =
        pool.channels_last ? permuted_values(x_, x_shape_, to_channels_first) : Values(x_.begin(), x_.end());
    const Shape from = graph_.image_shape(op_, op_.inputs.front());
    const Shape to = graph_.image_shape(op_, op_.result);
    Values y(element_count(to));
    for (int64_t i = 0; i < std::ssize(y); ++i) {
      y[i] = pool_window(pool, &x[i / (to[2] * to[3]) * from[2] * from[3]], from,
                         {i / to[3] % to[2], i % to[3]});
    }
    return pool.channels_last ? permuted_values(y, to, to_channels_last) : y;
  }

  Values operator()(const ReductionAttributes& reduction) const {
    Values y(element_count(y_shape_), reduction.averages ? 0 : -infinity);
    const std::vector<int64_t> groups = groups_over(reduction.axes);
    for (size_t i = 0; i < x_.size(); ++i) {
      y[groups[i]] = reduction.averages ? y[groups[i]] + x_[i] : larger(y[groups[i]], x_[i]);
    }
    for (double& sum : y) sum /= reduction.averages ? real(std::ssize(x_) / std::ssize(y)) : 1;
    return y;
  }

  Values operator()(const PadAttributes& pad) const {
    return gather(pad.value, [&](size_t axis, int64_t index) {
      return padded_index(pad.mode, index - pad.before[axis], x_shape_[axis]);
    });
  }

  Values operator()(const SliceAttributes& slice) const {
    return gather(0, [&](size_t axis, int64_t index) {
      for (const AxisSlice& part : slice.axes) {
        if (part.axis == axis) return part.begin + index * part.step;
      }
      return index;
    });
  }

  Values operator()(const TransposeAttributes& transpose) const {
    return permuted_values(x_, x_shape_, transpose.order);
  }

  Values operator()(const ConcatAttributes& concat) const {
    Values y(element_count(y_shape_));
    int64_t first = 0;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      place(input, first, y);
      first +=
          graph_.type_of(op_.inputs[input]).shape[concat.axis] * row_major_strides(y_shape_)[concat.axis];
    }
    return y;
  }

  Values operator()(const SoftmaxAttributes& softmax) const {
    const std::vector<int64_t> groups = groups_over(softmax.axes);
    Values largest(groups.back() + 1, -infinity);
    Values sums(largest.size());
    Values y(x_.size());
    for (size_t i = 0; i < y.size(); ++i) largest[groups[i]] = larger(largest[groups[i]], x_[i]);
    for (size_t i = 0; i < y.size(); ++i) {
      sums[groups[i]] += y[i] = exponential(softmax.beta * (x_[i] - largest[groups[i]]));
    }
    for (size_t i = 0; i < y.size(); ++i) y[i] /= sums[groups[i]];
    return y;
  }

  /// The caller applies a cast's scale and a recoding's activation.
  Values operator()(
      const OneOf<CastAttributes, ReshapeAttributes, RequantizeAttributes> auto& /*keeps the values*/) const {
    return {x_.begin(), x_.end()};
  }

  Values operator()(const OneOf<ConvAttributes, MatmulAttributes, HbcAttributes> auto& /*other*/) const {
    unreachable("the operator has an evaluation of its own");
  }

 private:
  Values broadcast(size_t input) const {
    const Shape shape = aligned_shape(graph_, op_, input);
    if (shape == y_shape_) return {inputs_[input].begin(), inputs_[input].end()};
    Values values;
    for (const int64_t offset : offsets_of(y_shape_, broadcast_strides(shape, y_shape_))) {
      values.push_back(inputs_[input][offset]);
    }
    return values;
  }

  /// For each element of the input, a number that it shares with those that differ only along these axes.
  std::vector<int64_t> groups_over(const std::vector<size_t>& axes) const {
    Shape kept = x_shape_;
    for (const size_t axis : axes) kept[axis] = 1;
    return offsets_of(x_shape_, broadcast_strides(kept, x_shape_));
  }

  /// source(axis, index) is the input's index for the result's, or -1 for `padding`.
  template <class Source>
  Values gather(double padding, const Source& source) const {
    const Shape from_strides = row_major_strides(x_shape_);
    const Shape to_strides = row_major_strides(y_shape_);
    Values y(element_count(y_shape_));
    for (int64_t i = 0; i < std::ssize(y); ++i) {
      int64_t offset = 0;
      for (size_t axis = 0; axis < y_shape_.size() && offset >= 0; ++axis) {
        const int64_t index = source(axis, i / to_strides[axis] % y_shape_[axis]);
        offset = index < 0 ? -1 : offset + index * from_strides[axis];
      }
      y[i] = offset < 0 ? padding : x_[offset];
    }
    return y;
  }

  static double pool_window(const PoolAttributes& pool, const double* plane, const Shape& shape,
                            const std::array<int64_t, 2>& output) {
    const auto index = [&](size_t axis, int64_t tap) {
      const WindowAttributes& window = pool.window.at(axis);
      return output.at(axis) * window.stride + tap * window.dilation - window.padding_before;
    };
    double result = pool.averages ? 0 : -infinity;
    int64_t count = 0;
    for (int64_t i = 0; i < pool.kernel[0] && index(0, i) < shape[2] + pool.window[0].padding_after; ++i) {
      for (int64_t j = 0; j < pool.kernel[1] && index(1, j) < shape[3] + pool.window[1].padding_after; ++j) {
        const int64_t row = index(0, i);
        const int64_t column = index(1, j);
        const bool is_inside = row >= 0 && row < shape[2] && column >= 0 && column < shape[3];
        count += is_inside || pool.counts_padding ? 1 : 0;
        if (!is_inside) continue;
        const double value = plane[row * shape[3] + column];
        result = pool.averages ? result + value : larger(result, value);
      }
    }
    return pool.averages ? result / real(count) : result;
  }

  void place(size_t input, int64_t first, Values& y) const {
    const double* next = inputs_[input].data();
    for (const int64_t offset :
         offsets_of(graph_.type_of(op_.inputs[input]).shape, row_major_strides(y_shape_))) {
      y[first + offset] = *next++;
    }
  }

  const Graph& graph_;
  const Operator& op_;
  const Inputs& inputs_;
  std::span<const double> x_;
  const Shape& x_shape_;
  const Shape& y_shape_;
};

}  // namespace

std::vector<double> evaluate_vector_operator(const Graph& graph, const Operator& op, const Inputs& inputs) {
  if (graph.type_of(op.result).elements() == 0) return {};
  return dispatch(op.attributes, Evaluator(graph, op, inputs));
}

std::vector<double> permuted_values(std::span<const double> values, const Shape& shape,
                                    const std::vector<size_t>& order) {
  std::vector<double> result;
  result.reserve(values.size());
  for (const int64_t offset : offsets_of(permuted(shape, order), permuted(row_major_strides(shape), order))) {
    result.push_back(values[offset]);
  }
  return result;
}

}  // namespace tilesim
