#include "workloads/drivers/host/driver.hpp"

#include "models/cost/host_cost.hpp"
#include "workloads/drivers/common/block_cast.hpp"
#include "workloads/drivers/common/body.hpp"
#include "workloads/drivers/common/gather.hpp"
#include "workloads/drivers/common/pool.hpp"
#include "workloads/drivers/common/reindex.hpp"
#include "workloads/drivers/tile/hbc/driver.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

void copy_runs(HostEmitter& emitter, const std::vector<std::vector<IndexRun>>& runs, size_t axis,
               const View& from, const View& to) {
  if (axis == runs.size()) return emitter.copy(from, to);
  for (const IndexRun& run : runs[axis]) {
    copy_runs(emitter, runs, axis + 1, from.sliced(axis, run.source, run.count, run.step),
              to.sliced(axis, run.destination, run.count));
  }
}

std::vector<View> broadcast_operands(const HostEmitter& emitter, const Shape& shape) {
  std::vector<View> operands;
  for (size_t input = 0; input < emitter.op().operands.size(); ++input) {
    const View x = emitter.operand(input);
    operands.push_back(
        dense_view(x.at.address, *x.format, aligned_shape(emitter.graph(), emitter.op(), input))
            .broadcast(shape));
  }
  return operands;
}

void emit_on_host(HostEmitter& emitter, const ElementwiseAttributes& /*elementwise*/) {
  emit_body(emitter, broadcast_operands(emitter, emitter.result().shape), emitter.result());
}

void emit_on_host(HostEmitter& emitter, const ReductionAttributes& reduction) {
  const View x = emitter.operand(0);
  const Shape per_row = collapsed(x.shape, reduction.axes);
  const View y = dense_view(emitter.result().at.address, *emitter.result().format,
                            reduction.result == ReductionAttributes::Result::whole_rows ? x.shape : per_row);
  if (element_count(x.shape) == 0) return emitter.fill(y, emitter.op().definition->of_empty_row);
  std::vector<View> operands = broadcast_operands(emitter, x.shape);
  operands.front() = x;
  emit_body(emitter, operands, y,
            [&](Function function, const View& from, const Format& format, bool /*everywhere*/) {
              View reduced = emitter.scratch(format, per_row);
              emitter.reduce(function, from, reduced);
              return reduced;
            });
}

void emit_on_host(HostEmitter& emitter, const PoolAttributes& pool) {
  View x = emitter.as_image(emitter.operand(0));
  const View y = emitter.as_image(emitter.result());
  std::array<PoolStretches, 2> stretches;
  for (const size_t axis : {0, 1}) {
    stretches.at(axis) = pool_stretches(pool, axis, x.shape[2 + axis], 0, y.shape[2 + axis]);
    x = x.sliced(2 + axis, -pool.window.at(axis).padding_before, x.shape[2 + axis]);
  }
  emit_pool(emitter, x, y, stretches);
}

void emit_on_host(HostEmitter& emitter, const ReindexAttributes& reindex) {
  const View x = emitter.operand(0);
  const View y = emitter.result();
  const Operator& op = emitter.op();
  dispatch(
      reindex,
      [&](const ReshapeAttributes&) { emitter.copy(x, dense_view(y.at.address, *x.format, x.shape)); },
      [&](const TransposeAttributes& transpose) { emitter.copy(x.permuted(transpose.order), y); },
      [&](const OneOf<PadAttributes, SliceAttributes, ConcatAttributes> auto&) {
        if (const std::optional<double> value = gap_value(op)) emitter.fill(y, *value);
        for (size_t input = 0; input < op.operands.size(); ++input) {
          copy_runs(emitter, index_runs(emitter.graph(), op, input), 0, emitter.operand(input), y);
        }
      });
}

void emit_on_host(HostEmitter& emitter, const GatherAttributes& /*gather*/) {
  const GatherSizes n = gather_sizes(emitter.graph(), emitter.op());
  const auto as = [](const View& view, const Shape& shape) {
    return dense_view(view.at.address, *view.format, shape);
  };
  const View keys = entry_numbers(
      emitter, n, as(emitter.operand(1), {n.batch, 1, n.picks, n.inner_indices(), n.coordinates()}));
  emitter.look_up(as(emitter.operand(0), {n.batch, n.outer, n.entries(), n.inner}), 2, keys,
                  as(emitter.result(), {n.batch, n.outer, n.picks, n.inner}));
}

/// The compiler moves the result's address on to the position of the run.
void emit_on_host(HostEmitter& emitter, const UpdateAttributes& /*update*/) {
  const auto stored = [&](ValueId id, const Address& address) {
    const TensorType type = emitter.graph().stored_type_of(id);
    return dense_view(address, *type.format, type.shape);
  };
  emitter.copy(stored(emitter.op().operands[1], operand_address(1)),
               stored(emitter.op().result(), result_address()));
}

void emit_on_host(HostEmitter& emitter, const CastAttributes& cast) {
  if (!cast.blocks) return emitter.cast(emitter.operand(0), cast, emitter.scale());
  const Graph& graph = emitter.graph();
  const Operator& op = emitter.op();
  const bool is_packing = packs(graph, op);
  const Format& format = format_in_parts(graph, op);
  const View plain = is_packing ? emitter.operand(0) : emitter.result();
  BlockViews views{&format, *cast.blocks, dense_view(plain.at.address, *plain.format, cast.blocks->shape),
                   dense_view(is_packing ? result_address() : operand_address(0), formats::int8,
                              cast.blocks->packed_shape(format.bits))};
  const Storage& storage = graph.values[is_packing ? op.result() : op.operands[0]].storage.value();
  for (size_t result = 1; const Table table : all_tables) {
    if (!storage.tables[table]) continue;
    const TensorType& type = graph.type_of(*storage.tables[table]);
    const Address address = is_packing
                                ? result_address(result++)
                                : operand_address(op.position_of(operand_name::tables[0][table]).value());
    views.tables[table] = dense_view(address, *type.format, type.shape);
  }
  if (const auto largest = op.position_of(operand_name::largest)) {
    emit_tensor_scales(emitter, format, operand_address(*largest), views.tables);
  }
  emit_block_cast(emitter, views, emitter.scale());
}

void emit_fused_on_host(HostEmitter& emitter, FusedKernel kernel) {
  switch (kernel) {
    case FusedKernel::attention:
      unreachable("an attention that the tiles do not run has been taken apart");
    case FusedKernel::hbc:
      return emit_hbc_on_host(emitter.graph(), emitter.op(), emitter.code());
  }
}

}  // namespace

Kernel host_kernel(const Graph& graph, const Operator& op, Staging staging) {
  HostEmitter emitter(graph, op);
  if (graph.type_of(op.result()).elements() == 0) return std::move(emitter).finish();
  dispatch(
      op.attributes, [&](const ContractionAttributes&) { emit_matrix_operator(emitter, staging); },
      [&](const OneOf<ElementwiseAttributes, ReductionAttributes, PoolAttributes, ReindexAttributes,
                      GatherAttributes, UpdateAttributes, CastAttributes> auto& kind) {
        emit_on_host(emitter, kind);
      },
      [&](const FusedAttributes& fused) { emit_fused_on_host(emitter, fused.kernel); });
  if (op.epilogue.cast) {
    emitter.cast(emitter.result(), op.epilogue.cast->attributes,
                 scale_argument(graph, Log2Scale::Argument::of_cast));
  }
  return std::move(emitter).finish();
}

Plan plan_on_host(const PlanRequest& request) {
  Plan plan{std::make_shared<const Kernel>(host_kernel(request.graph, request.op))};
  for (const Instruction& instruction : plan.kernel->code) {
    plan.estimated_cycles =
        add_cycles(plan.estimated_cycles, host_cycles(request.arch, instruction.operation));
  }
  return plan;
}

}  // namespace tilesim
