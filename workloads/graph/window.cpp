#include "workloads/graph/window.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// As ONNX's SAME_UPPER: an odd amount has its extra one at the end.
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
  const int64_t reach = (kernel - 1) * window.dilation + 1;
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

}  // namespace tilesim
