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

Reducer reducer_over(HostEmitter& emitter, const std::vector<size_t>& axes) {
  return [&emitter, &axes](Function function, const View& from, const Format& format) {
    View reduced = emitter.scratch(format, collapsed(from.shape, axes));
    emitter.reduce(function, from, reduced);
    return reduced;
  };
}

void copy_runs(HostEmitter& emitter, const std::vector<std::vector<IndexRun>>& runs, size_t axis,
               const View& from, const View& to) {
  if (axis == runs.size()) return emitter.copy(from, to);
  for (const IndexRun& run : runs[axis]) {
    copy_runs(emitter, runs, axis + 1, from.sliced(axis, run.source, run.count, run.step),
              to.sliced(axis, run.destination, run.count));
  }
}

void emit(HostEmitter& emitter, const CastAttributes& cast) {
  emitter.cast(emitter.operand(0), cast, emitter.scale());
}

void emit(HostEmitter& emitter, const ReshapeAttributes& /*reshape*/) {
  const View x = emitter.operand(0);
  emitter.copy(x, dense_view(emitter.result().at.address, *x.format, x.shape));
}

void emit(HostEmitter& emitter, const TransposeAttributes& transpose) {
  emitter.copy(emitter.operand(0).permuted(transpose.order), emitter.result());
}

void emit(HostEmitter& emitter, const PoolAttributes& pool) {
  View x = emitter.as_image(emitter.operand(0));
  const View y = emitter.as_image(emitter.result());
  std::array<PoolStretches, 2> stretches;
  for (const size_t axis : {0, 1}) {
    stretches.at(axis) = pool_stretches(pool, axis, x.shape[2 + axis], 0, y.shape[2 + axis]);
    x = x.sliced(2 + axis, -pool.window.at(axis).padding_before, x.shape[2 + axis]);
  }
  emit_pool(emitter, x, y, stretches);
}

void emit(HostEmitter& emitter, const ReductionAttributes& reduction) {
  const View x = emitter.operand(0);
  const View y =
      dense_view(emitter.result().at.address, *emitter.result().format, collapsed(x.shape, reduction.axes));
  if (element_count(x.shape) > 0) return emit_reduction(emitter, reducer_over(emitter, reduction.axes), x, y);
  using Limits = std::numeric_limits<double>;
  emitter.fill(y, reduction.averages ? Limits::quiet_NaN() : -Limits::infinity());
}

void emit(HostEmitter& emitter, const SoftmaxAttributes& softmax) {
  emit_softmax(emitter, reducer_over(emitter, softmax.axes), emitter.operand(0), emitter.result());
}

void emit(HostEmitter& emitter, const ElementwiseKind auto& /*attributes*/) {
  std::vector<View> operands;
  for (size_t input = 0; input < emitter.op().inputs.size(); ++input) {
    const View x = emitter.operand(input);
    operands.push_back(
        dense_view(x.at.address, *x.format, aligned_shape(emitter.graph(), emitter.op(), input))
            .broadcast(emitter.result().shape));
  }
  emit_elementwise(emitter, operands, emitter.result());
}

void emit(HostEmitter& emitter,
          const OneOf<PadAttributes, SliceAttributes, ConcatAttributes> auto& /*attributes*/) {
  if (const std::optional<double> value = gap_value(emitter.op())) emitter.fill(emitter.result(), *value);
  for (size_t input = 0; input < emitter.op().inputs.size(); ++input) {
    copy_runs(emitter, index_runs(emitter.graph(), emitter.op(), input), 0, emitter.operand(input),
              emitter.result());
  }
}

template <class T>
concept Writable = requires(HostEmitter& emitter, const T& attributes) {
  emit(emitter, attributes);
};

}  // namespace

void emit_vector_operator(HostEmitter& emitter) {
  dispatch(
      emitter.op().attributes,
      [](const OneOf<ConvAttributes, MatmulAttributes, HbcAttributes> auto&) {
        unreachable("the operator has a driver of its own");
      },
      [&](const Writable auto& attributes) { emit(emitter, attributes); });
}

}  // namespace tilesim
