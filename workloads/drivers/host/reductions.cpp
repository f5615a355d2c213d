#include "workloads/drivers/host/reductions.hpp"

#include <algorithm>
#include <bit>
#include "isa/array_steps.hpp"
#include "workloads/drivers/host/formulas.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::float32;
using formats::int32;

constexpr auto number = Formula::number;

/// Neighbouring outputs whose windows have the same taps inside the input.
struct Stretch {
  Range outputs;
  Range taps;
};

std::vector<Stretch> stretches_of(const WindowAttributes& window, int64_t kernel, int64_t inputs,
                                  int64_t outputs) {
  std::vector<Stretch> stretches;
  for (int64_t output = 0; output < outputs; ++output) {
    const int64_t start = output * window.stride - window.padding_before;
    const int64_t first = std::max<int64_t>(-start, 0);
    const Range taps{first, std::min(kernel, inputs - start) - first};
    if (stretches.empty() || stretches.back().taps.begin != taps.begin ||
        stretches.back().taps.count != taps.count) {
      stretches.push_back({{output, 0}, taps});
    }
    ++stretches.back().outputs.count;
  }
  return stretches;
}

/// Codes are averaged as they are, with ties away from zero.
Term average(Formula& f, const Term& sum, const Format& format, int64_t count) {
  if (format.is_float()) return f.apply(divide, format, {sum, number(real(count))});
  const Term half =
      f.apply(select, format,
              {f.apply(less, format, {number(0), sum}), number(real(count / 2)), number(real(-count / 2))});
  return f.apply(divide, format, {f.apply(add, format, {sum, half}), number(real(count))});
}

void write_stretch(HostWriter& writer, const PoolAttributes& pool, const std::array<Stretch, 2>& stretches) {
  View x = writer.as_image(writer.operand(0));
  View y = writer.as_image(writer.result());
  for (const size_t axis : {0, 1}) {
    const WindowAttributes& window = pool.window.at(axis);
    const auto& [outputs, taps] = stretches.at(axis);
    x = x.with_taps(2 + axis, taps.count, 1)
            .sliced(2 + axis, outputs.begin * window.stride - window.padding_before + taps.begin,
                    outputs.count, window.stride);
    y = y.sliced(2 + axis, outputs.begin, outputs.count);
  }
  const Format& format = writer.op().quantization ? int32 : float32;
  const int64_t mark = writer.code().mark();
  Formula f;
  const Term folded = f.read(writer.fold(pool.averages ? add : maximum, x, 2, format).typed());
  clamp_to_activation(f, pool.averages ? average(f, folded, format, x.shape[4] * x.shape[5]) : folded,
                      writer.op(), format);
  writer.map(f, y);
  writer.code().release(mark);
}

/// TFLite folds the division into the multiplier.
FixedPoint over_count(FixedPoint factor, int64_t count) {
  const int bits = std::min(
      {static_cast<int>(std::bit_width(static_cast<uint64_t>(count))) - 1, 32, 31 + factor.exponent});
  return {(factor.multiplier << bits) / count, factor.exponent - bits};
}

}  // namespace

void write_pool(HostWriter& writer, const PoolAttributes& pool) {
  const Shape inputs = writer.as_image(writer.operand(0)).shape;
  const Shape outputs = writer.as_image(writer.result()).shape;
  const std::vector<Stretch> across = stretches_of(pool.window[1], pool.kernel[1], inputs[3], outputs[3]);
  for (const Stretch& rows : stretches_of(pool.window[0], pool.kernel[0], inputs[2], outputs[2])) {
    for (const Stretch& columns : across) write_stretch(writer, pool, {rows, columns});
  }
}

void write_mean(HostWriter& writer, const MeanAttributes& mean) {
  const Operator& op = writer.op();
  const View x = writer.operand(0);
  std::vector<size_t> order;
  for (size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (!std::binary_search(mean.axes.begin(), mean.axes.end(), axis)) order.push_back(axis);
  }
  order.insert(order.end(), mean.axes.begin(), mean.axes.end());
  const View sums = writer.fold(add, x.permuted(order), mean.axes.size(), op.quantization ? int32 : float32);
  const int64_t count = element_count(x.shape) / element_count(sums.shape);
  Formula f;
  if (op.quantization) {
    const Quantization& input = writer.quantization_of(0);
    const Term sum = f.apply(subtract, int32, {f.read(sums.typed()), number(real(input.zero_point * count))});
    finish_code(
        f,
        rescaled(f, sum, over_count(to_fixed_point(double{input.scale()} / op.quantization->scale()), count)),
        op);
  } else {
    average(f, f.read(sums.typed()), float32, count);
  }
  writer.map(f, dense_view(writer.result().at.address, *writer.result().format, sums.shape));
}

}  // namespace tilesim
