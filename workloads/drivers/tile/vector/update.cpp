// Writes new entries into state, in SRAM or in DRAM. The kernel writes them at position zero, and the
// compiler moves the result's address on to the position of the run. So no tile's shard may end along that
// axis.

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/kernels/redistribute.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

enum UpdateOperand : size_t { state_operand, entries_operand };

/// The axis that grows is innermost, so that its readers get long runs.
Layout resident_state(const Shape& shape, std::optional<size_t> growing_axis, int64_t tiles) {
  if (!growing_axis) return distribute_row_major(shape, 1);
  std::vector<size_t> order = first_axes(shape.size());
  std::erase(order, *growing_axis);
  Shape shards = shape;
  for (const size_t axis : order) {
    const Split split = splits_of(shape[axis], 1, tiles).front();
    shards[axis] = split.shard;
    tiles /= split.parts;
  }
  order.push_back(*growing_axis);
  return grid(shape, order, shards);
}

/// Returns the layout of the state's first entries, as a tensor of their own.
Layout first_entries(Layout state, std::optional<size_t> axis, const Shape& entries) {
  if (axis) state.axes[*axis].extent = state.axes[*axis].spans.front().count = entries[*axis];
  return state;
}

}  // namespace

std::vector<Strategy> update_strategies(const PlanRequest& request) {
  const std::optional<size_t> axis = request.op.as<UpdateAttributes>().axis;
  const TensorType entries = request.graph.stored_type_of(request.op.operands[entries_operand]);
  std::optional<Layout> placed;
  if (!request.layouts[state_operand]) {
    placed = resident_state(request.graph.stored_type_of(request.op.result()).shape, axis,
                            request.arch.tiles.count);
  }
  const Layout state = placed ? *placed : *request.layouts[state_operand];
  const Layout target = first_entries(state, axis, entries.shape);

  std::vector<Strategy> strategies;
  if (!state.in_dram || !request.layouts[entries_operand].value().in_dram) {
    const auto send = [=](TileEmitter& emitter) {
      emitter.deliver(entries_operand, target, result_address());
    };
    strategies.push_back({state, send, state_operand, placed});
  }
  if (!state.in_dram) return strategies;

  // Entries that are first gathered into whole rows reach DRAM in long runs.
  const size_t last = entries.shape.size() - 1;
  const std::vector<size_t> order = local_view(state, 0, *entries.format).memory_order();
  Shape shards = even_shards(collapsed(entries.shape, {last}), order, request.arch.tiles.count);
  shards[last] = entries.shape[last];
  const Layout rows = grid(entries.shape, order, shards);
  const auto gather_and_store = [=](TileEmitter& emitter) {
    emitter.for_each_part(rows, first_axes(last), [&](const Part& part) {
      const View buffer = emitter.copy_of(entries_operand, part.layout);
      emitter.code().send(
          transfer_of(part.layout, buffer.at.address, target, result_address(), entries.format->bytes()));
    });
  };
  strategies.push_back({state, gather_and_store, state_operand});
  return strategies;
}

}  // namespace tilesim
