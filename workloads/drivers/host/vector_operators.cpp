#include "workloads/drivers/host/vector_operators.hpp"

#include <limits>

#include "workloads/drivers/common/elementwise.hpp"
#include "workloads/drivers/common/pool.hpp"
#include "workloads/drivers/common/reductions.hpp"
#include "workloads/drivers/common/reindex.hpp"
#include "workloads/drivers/common/softmax.hpp"
#include "workloads/graph/vector_shapes.hpp"

namespace tilesim {
namespace {

Folder folder_over(HostWriter& writer, const std::vector<size_t>& axes) {
  return [&writer, &axes](Function function, const View& from, const Format& format) {
    View folded = writer.scratch(format, collapsed(from.shape, axes));
    writer.fold(function, from, folded);
    return folded;
  };
}

void copy_runs(HostWriter& writer, const std::vector<std::vector<IndexRun>>& runs, size_t axis,
               const View& from, const View& to) {
  if (axis == runs.size()) return writer.copy(from, to);
  for (const IndexRun& run : runs[axis]) {
    copy_runs(writer, runs, axis + 1, from.sliced(axis, run.source, run.count, run.step),
              to.sliced(axis, run.destination, run.count));
  }
}

void write(HostWriter& writer, const CastAttributes& cast) {
  writer.cast(writer.operand(0), cast, writer.scale());
}

void write(HostWriter& writer, const ReshapeAttributes& /*reshape*/) {
  const View x = writer.operand(0);
  writer.copy(x, dense_view(writer.result().at.address, *x.format, x.shape));
}

void write(HostWriter& writer, const TransposeAttributes& transpose) {
  writer.copy(writer.operand(0).permuted(transpose.order), writer.result());
}

void write(HostWriter& writer, const PoolAttributes& pool) {
  View x = writer.as_image(writer.operand(0));
  const View y = writer.as_image(writer.result());
  std::array<PoolStretches, 2> stretches;
  for (const size_t axis : {0, 1}) {
    stretches.at(axis) = pool_stretches(pool, axis, x.shape[2 + axis], 0, y.shape[2 + axis]);
    x = x.sliced(2 + axis, -pool.window.at(axis).padding_before, x.shape[2 + axis]);
  }
  write_pool(writer, x, y, stretches);
}

void write(HostWriter& writer, const ReductionAttributes& reduction) {
  const View x = writer.operand(0);
  const View y =
      dense_view(writer.result().at.address, *writer.result().format, collapsed(x.shape, reduction.axes));
  if (element_count(x.shape) > 0) return write_reduction(writer, folder_over(writer, reduction.axes), x, y);
  using Limits = std::numeric_limits<double>;
  writer.fill(y, reduction.averages ? Limits::quiet_NaN() : -Limits::infinity());
}

void write(HostWriter& writer, const SoftmaxAttributes& softmax) {
  write_softmax(writer, folder_over(writer, softmax.axes), writer.operand(0), writer.result());
}

void write(HostWriter& writer, const ElementwiseKind auto& /*attributes*/) {
  std::vector<View> operands;
  for (size_t input = 0; input < writer.op().inputs.size(); ++input) {
    const View x = writer.operand(input);
    operands.push_back(dense_view(x.at.address, *x.format, aligned_shape(writer.graph(), writer.op(), input))
                           .broadcast(writer.result().shape));
  }
  write_elementwise(writer, operands, writer.result());
}

void write(HostWriter& writer,
           const OneOf<PadAttributes, SliceAttributes, ConcatAttributes> auto& /*attributes*/) {
  if (const std::optional<double> value = gap_value(writer.op())) writer.fill(writer.result(), *value);
  for (size_t input = 0; input < writer.op().inputs.size(); ++input) {
    copy_runs(writer, index_runs(writer.graph(), writer.op(), input), 0, writer.operand(input),
              writer.result());
  }
}

template <class T>
concept Writable = requires(HostWriter& writer, const T& attributes) {
  write(writer, attributes);
};

}  // namespace

void write_vector_operator(HostWriter& writer) {
  dispatch(
      writer.op().attributes,
      [](const OneOf<ConvAttributes, MatmulAttributes, HbcAttributes> auto&) {
        unreachable("the operator has a driver of its own");
      },
      [&](const Writable auto& attributes) { write(writer, attributes); });
}

}  // namespace tilesim
