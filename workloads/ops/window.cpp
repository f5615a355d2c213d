#include "workloads/ops/window.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Follows ONNX's SAME_UPPER: if the total padding is odd, the extra element goes at the end.
void resolve_same_padding(const Operator& op, bool transposed, int64_t size, int64_t reach,
                          WindowAttributes& window) {
  const int64_t total =
      transposed ? reach + window.output_padding - window.stride
                 : std::max<int64_t>(0, (ceil_div(size, window.stride) - 1) * window.stride + reach - size);
  if (total < 0) {
    op.refuse(
        "padding 'same' needs the kernel, with the output padding, to be at least as large as the stride");
  }
  window.padding_before = total / 2;
  window.padding_after = total - total / 2;
}

}  // namespace

int64_t output_size(const Operator& op, WindowAttributes& window, bool same_padding, bool transposed,
                    size_t axis, int64_t size, int64_t kernel) {
  const std::string_view name = axis == 0 ? "rows" : "columns";
  if (kernel == 0) op.refuse("the kernel is empty");
  const int64_t reach = reach_of(window, kernel);
  if (same_padding) resolve_same_padding(op, transposed, size, reach, window);
  const int64_t padding = window.padding_before + window.padding_after;
  if (!transposed) {
    if (size + padding < reach) {
      op.refuse(fmt::format("the kernel spans {} {}, and the input with its padding has {}", reach, name,
                            size + padding));
    }
    return (size + padding - reach) / window.stride + 1;
  }
  if (window.output_padding >= std::max(window.stride, window.dilation)) {
    op.refuse(
        fmt::format("output_padding {} must be less than the stride or the dilation", window.output_padding));
  }
  const int64_t full = (size - 1) * window.stride + reach + window.output_padding;
  if (full <= padding) {
    op.refuse(fmt::format("padding of {} leaves none of the {} output {}", padding, full, name));
  }
  return full - padding;
}

int64_t pool_output_size(const Operator& op, PoolAttributes& pool, size_t axis, int64_t size) {
  WindowAttributes& window = pool.window.at(axis);
  const int64_t kernel = pool.kernel.at(axis);
  WindowAttributes widened = window;
  const bool rounds_up = pool.rounds_up && !pool.same_padding;
  if (rounds_up) widened.padding_after += window.stride - 1;
  int64_t outputs =
      output_size(op, rounds_up ? widened : window, pool.same_padding, false, axis, size, kernel);
  if (rounds_up && outputs > 1 && (outputs - 1) * window.stride >= size + window.padding_before) --outputs;
  // Only the windows that start in the padding, and the last, can miss the input.
  const int64_t in_padding = std::min(outputs, ceil_div(window.padding_before, window.stride));
  for (int64_t output = 0; output <= in_padding; ++output) {
    if (taps_within(window, kernel, output < in_padding ? output : outputs - 1, 0, size).count == 0) {
      op.refuse("a window has nothing but padding");
    }
  }
  return outputs;
}

Taps taps_within(const WindowAttributes& window, int64_t kernel, int64_t output, int64_t begin, int64_t end) {
  const int64_t start = output * window.stride - window.padding_before;
  const auto taps_below = [&](int64_t index) {
    return std::min(kernel, ceil_div(std::max<int64_t>(index - start, 0), window.dilation));
  };
  return {taps_below(begin), taps_below(end) - taps_below(begin)};
}

}  // namespace tilesim
