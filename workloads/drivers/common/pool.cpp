#include "workloads/drivers/common/pool.hpp"

#include <algorithm>

#include "workloads/ops/body.hpp"
#include "workloads/ops/element.hpp"
#include "workloads/ops/window.hpp"

namespace tilesim {
namespace {

using enum Function;

using formats::int32;

/// Quantized values are averaged as raw integers, and ties round away from zero.
ScalarOperand average(Expression& f, const ScalarOperand& sum, const Format& format, int64_t count) {
  if (format.is_float()) return f.apply(divide, format, {sum, count});
  const ScalarOperand half =
      f.apply(select, format, {f.apply(less, format, {0, sum}), count / 2, -count / 2});
  return f.apply(divide, format, {f.apply(add, format, {sum, half}), count});
}

void emit_stretch(VectorEmitter& emitter, View x, View y, const std::array<PoolStretch, 2>& stretches) {
  const Operator& op = emitter.op();
  const auto& pool = op.as<PoolAttributes>();
  for (const size_t axis : {0, 1}) {
    const WindowAttributes& window = pool.window.at(axis);
    const PoolStretch& stretch = stretches.at(axis);
    x = x.with_taps(2 + axis, stretch.taps, window.dilation)
            .sliced(2 + axis, stretch.first_output * window.stride + stretch.first_tap * window.dilation,
                    stretch.outputs, window.stride);
    y = y.sliced(2 + axis, stretch.first_output, stretch.outputs);
  }
  if (!pool.averages && !op.epilogue.clamp.clamps()) return emitter.reduce(maximum, x, y);
  const Format& format = op.epilogue.quantization ? int32 : wide_format(*y.format);
  const size_t mark = emitter.code().mark();
  const View reduced = emitter.scratch(format, y.shape, y);
  emitter.reduce(pool.averages ? add : maximum, x, reduced);
  Expression f;
  const ScalarOperand value = f.read(0);
  apply_clamp(f,
              pool.averages ? average(f, value, format, stretches[0].divisor * stretches[1].divisor) : value,
              op.epilogue, format);
  emitter.map(f, {reduced}, y);
  emitter.code().release(mark);
}

}  // namespace

PoolStretches pool_stretches(const PoolAttributes& pool, size_t axis, int64_t inputs, int64_t begin,
                             int64_t count) {
  const WindowAttributes& window = pool.window.at(axis);
  const int64_t kernel = pool.kernel.at(axis);
  const int64_t last_inside = (inputs + window.padding_before - reach_of(window, kernel)) / window.stride;
  PoolStretches stretches;
  for (int64_t output = 0; output < count;) {
    const auto within = [&](int64_t first, int64_t end) {
      return taps_within(window, kernel, begin + output, first, end);
    };
    const Taps taps = within(0, inputs);
    const int64_t divisor = pool.counts_padding
                                ? within(-window.padding_before, inputs + window.padding_after).count
                                : taps.count;
    if (stretches.empty() || stretches.back().first_tap != taps.first ||
        stretches.back().taps != taps.count || stretches.back().divisor != divisor) {
      stretches.push_back({output, 0, taps.first, taps.count, divisor});
    }
    // Windows wholly inside the input are alike, and an axis can have too many to visit one by one.
    const int64_t end = taps.count == kernel ? std::min(count, last_inside + 1 - begin) : output + 1;
    stretches.back().outputs += end - output;
    output = end;
  }
  return stretches;
}

void emit_pool(VectorEmitter& emitter, const View& x, const View& y,
               const std::array<PoolStretches, 2>& stretches) {
  for (const PoolStretch& rows : stretches[0]) {
    for (const PoolStretch& columns : stretches[1]) emit_stretch(emitter, x, y, {rows, columns});
  }
}

}  // namespace tilesim
