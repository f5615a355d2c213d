#include "workloads/reference/vector_operators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

using Values = std::vector<double>;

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
    const auto offsets = [&](size_t input) {
      return offsets_of(y_shape_, broadcast_strides(graph_.type_of(op_.inputs[input]).shape, y_shape_));
    };
    const std::vector<int64_t> first = offsets(0);
    const std::vector<int64_t> second = offsets(1);
    Values y(first.size());
    for (size_t i = 0; i < y.size(); ++i) {
      y[i] =
          arithmetic.multiplies ? x_[first[i]] * inputs_[1][second[i]] : x_[first[i]] + inputs_[1][second[i]];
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

  Values operator()(const MeanAttributes& mean) const {
    Shape kept = x_shape_;
    for (const size_t axis : mean.axes) kept[axis] = 1;
    Values y(element_count(kept));
    const std::vector<int64_t> offsets = offsets_of(x_shape_, broadcast_strides(kept, x_shape_));
    for (size_t i = 0; i < x_.size(); ++i) y[offsets[i]] += x_[i];
    for (double& sum : y) sum /= real(std::ssize(x_) / std::ssize(y));
    return y;
  }

  Values operator()(const PadAttributes& pad) const {
    Values y(element_count(y_shape_), pad.value);
    const Shape strides = row_major_strides(y_shape_);
    place(0, std::inner_product(strides.begin(), strides.end(), pad.before.begin(), int64_t{0}), y);
    return y;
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
    Values y(x_.begin(), x_.end());
    for (auto first = y.begin(); first != y.end(); first += y_shape_.back()) {
      const std::span<double> row(first, y_shape_.back());
      const double largest = *std::max_element(row.begin(), row.end());
      for (double& value : row) {
        value = static_cast<double>(std::exp(static_cast<long double>(softmax.beta * (value - largest))));
      }
      const double sum = std::accumulate(row.begin(), row.end(), 0.0);
      for (double& value : row) value /= sum;
    }
    return y;
  }

  Values operator()(const auto& /*keeps the values*/) const { return {x_.begin(), x_.end()}; }

 private:
  static double pool_window(const PoolAttributes& pool, const double* plane, const Shape& shape,
                            const std::array<int64_t, 2>& output) {
    std::array<int64_t, 2> begin{};
    std::array<int64_t, 2> end{};
    for (const size_t axis : {0, 1}) {
      const int64_t first =
          output.at(axis) * pool.window.at(axis).stride - pool.window.at(axis).padding_before;
      begin.at(axis) = std::max<int64_t>(first, 0);
      end.at(axis) = std::min(first + pool.kernel.at(axis), shape[2 + axis]);
    }
    double result = pool.averages ? 0 : -std::numeric_limits<double>::infinity();
    for (int64_t row = begin[0]; row < end[0]; ++row) {
      for (const double value : std::span(plane + row * shape[3] + begin[1], end[1] - begin[1])) {
        result = pool.averages || std::isnan(value) ? result + value : std::max(result, value);
      }
    }
    return pool.averages ? result / real((end[0] - begin[0]) * (end[1] - begin[1])) : result;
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
  return std::visit(Evaluator(graph, op, inputs), op.attributes);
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
