#include "workloads/drivers/common/reindex.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Returns the run from `index`, counted from the input's first entry, to where the input reflects or ends.
IndexRun run_from(PadMode mode, int64_t index, int64_t size, int64_t end) {
  if (index >= 0 && index < size) return {index, size - index, index, 1};
  if (mode == PadMode::edge || size == 1) {
    return {index, (index < 0 ? 0 : end) - index, index < 0 ? 0 : size - 1, 0};
  }
  const int64_t period = mode == PadMode::wrap ? size : 2 * size - 2;
  const int64_t phase = (index % period + period) % period;
  if (phase < size) return {index, size - phase, phase, 1};
  return {index, period - phase, period - phase, -1};
}

std::vector<IndexRun> padded_runs(const Operator& op, const PadAttributes& pad, size_t axis, int64_t size) {
  if (pad.mode == PadMode::constant) return {{pad.before[axis], size}};
  // Each entry that is copied can take a piece of a transfer, or an instruction of the host.
  constexpr int64_t most_copies = 1 << 20;
  if (pad.before[axis] + pad.after[axis] > most_copies) {
    op.refuse(fmt::format("a pad copies at most {} entries along an axis", most_copies));
  }
  std::vector<IndexRun> runs;
  const int64_t end = size + pad.after[axis];
  for (int64_t index = -pad.before[axis]; index < end; index += runs.back().count) {
    IndexRun& run = runs.emplace_back(run_from(pad.mode, index, size, end));
    run.count = std::min(run.count, end - index);
    run.destination += pad.before[axis];
  }
  return runs;
}

std::vector<IndexRun> sliced_runs(const AxisSlice& slice) {
  if (slice.listed.empty()) return {{0, slice.count, slice.begin, slice.step}};
  std::vector<IndexRun> runs{{0, 1, slice.listed.front()}};
  for (int64_t place = 1; place < slice.count; ++place) {
    const int64_t step = slice.listed[place] - slice.listed[place - 1];
    if (runs.back().count == 1) runs.back().step = step;
    if (runs.back().step == step) {
      ++runs.back().count;
    } else {
      runs.push_back({place, 1, slice.listed[place]});
    }
  }
  return runs;
}

}  // namespace

std::vector<std::vector<IndexRun>> index_runs(const Graph& graph, const Operator& op, size_t input) {
  const Shape& shape = graph.type_of(op.operands[input]).shape;
  std::vector<std::vector<IndexRun>> runs;
  for (const int64_t size : shape) runs.push_back({{0, size}});
  dispatch(
      op.as<ReindexAttributes>(),
      [&](const PadAttributes& pad) {
        for (size_t axis = 0; axis < shape.size(); ++axis) {
          runs[axis] = padded_runs(op, pad, axis, shape[axis]);
        }
      },
      [&](const SliceAttributes& slice) {
        for (const AxisSlice& part : slice.axes) runs[part.axis] = sliced_runs(part);
      },
      [&](const ConcatAttributes& concat) {
        for (size_t earlier = 0; earlier < input; ++earlier) {
          runs[concat.axis].front().destination += graph.type_of(op.operands[earlier]).shape[concat.axis];
        }
      },
      [](const OneOf<TransposeAttributes, ReshapeAttributes> auto&) {
        unreachable("the operator copies runs of indices");
      });
  return runs;
}

std::optional<double> gap_value(const Operator& op) {
  const auto* pad = op.find<PadAttributes>();
  if (pad == nullptr || pad->mode != PadMode::constant) return std::nullopt;
  const std::optional<Quantization>& codes = op.epilogue.quantization;
  return codes ? std::round(pad->value / codes->scale()) + real(codes->zero_point) : pad->value;
}

}  // namespace tilesim
