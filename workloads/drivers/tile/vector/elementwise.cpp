#include <algorithm>

#include "workloads/drivers/common/body.hpp"
#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/kernels/redistribute.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

/// Holds the result's shape, with neighbouring axes merged where each input broadcasts both or neither.
struct Broadcasting {
  Shape shape;
  std::vector<std::vector<bool>> lacks;  ///< lacks[axis][input] is set if the input is broadcast.
};

Broadcasting broadcasting_of(const PlanRequest& request) {
  const Shape& shape = request.graph.type_of(request.op.result()).shape;
  const size_t inputs = request.op.inputs().size();
  Broadcasting joined{{1}, {std::vector<bool>(inputs)}};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    std::vector<bool> lacks;
    for (size_t input = 0; input < inputs; ++input) {
      lacks.push_back(aligned_shape(request.graph, request.op, input)[axis] == 1);
    }
    if (lacks != joined.lacks.back()) {
      joined.shape.push_back(1);
      joined.lacks.push_back(lacks);
    }
    joined.shape.back() *= shape[axis];
  }
  return joined;
}

/// Returns the layout that gives each tile the input elements that its shard of the result needs.
Layout needed(const Layout& result, const std::vector<size_t>& owners, const Broadcasting& broadcasting,
              size_t input) {
  Layout layout = result;
  bool is_broadcast = false;
  for (size_t axis = 0; axis < owners.size(); ++axis) {
    if (result.axes[axis].extent == 1 || !broadcasting.lacks[owners[axis]][input]) continue;
    layout.axes[axis] = copies_along(result.axes[axis]);
    is_broadcast = true;
  }
  if (is_broadcast) compact(layout);
  return layout;
}

enum class Supply { in_place, into_result, fetched };

/// Emits an elementwise operator. Padding entries are computed too, so that all tiles run one instruction.
struct Elementwise {
  Layout result;
  std::vector<size_t> owners;
  Broadcasting broadcasting;
  std::vector<Supply> supplies;

  void operator()(TileEmitter& emitter) const {
    for (size_t input = 0; input < supplies.size(); ++input) {
      if (supplies[input] == Supply::into_result) emitter.deliver(input, result, result_address());
    }
    emitter.in_steps(result, [&](const Part& part) {
      std::vector<View> operands(supplies.size(), part.result);
      for (size_t input = 0; input < supplies.size(); ++input) {
        if (supplies[input] == Supply::in_place) operands[input] = part.of(emitter.fetch(input, result));
        if (supplies[input] == Supply::fetched) {
          operands[input] = emitter.fetch(input, needed(part.layout, owners, broadcasting, input))
                                .broadcast(part.result.shape);
        }
      }
      emitter.use_tiles(tiles_of(part.layout));
      emit_body(emitter, operands, part.result);
    });
  }
};

/// The result reuses the buffer of an input that has the same layout and is at its last use. Failing that, an
/// input that must be redistributed anyway is sent straight into the result's buffer, unless the DMA can
/// bring it step by step.
Strategy strategy_for(const PlanRequest& request, Elementwise work) {
  std::optional<size_t> reused;
  std::optional<size_t> delivered;
  work.supplies.assign(request.op.inputs().size(), Supply::fetched);
  for (size_t input = 0; input < work.supplies.size(); ++input) {
    if (request.graph.type_of(request.op.operands[input]) != request.graph.type_of(request.op.result())) {
      continue;
    }
    const Layout& held = request.layouts[input].value();
    if (matches_layout(held, work.result)) {
      work.supplies[input] = Supply::in_place;
    } else if (!held.in_dram || request.overlap == Overlap::none) {
      delivered = input;
    }
    if (held == work.result && std::count(request.last_uses.begin(), request.last_uses.end(), input) > 0) {
      reused = input;
    }
  }
  if (request.destination != Destination::sram) return {work.result, work};
  if (delivered && !reused) work.supplies[*delivered] = Supply::into_result;
  return {work.result, work, reused};
}

void add_strategy(const PlanRequest& request, const Broadcasting& broadcasting, Layout result,
                  std::vector<Strategy>& strategies) {
  result.zero_padded = false;
  result = split_along(std::move(result), broadcasting.shape);
  const std::optional<std::vector<size_t>> owners = owning_axes(result, broadcasting.shape);
  if (!owners || std::any_of(strategies.begin(), strategies.end(),
                             [&](const Strategy& strategy) { return strategy.result == result; })) {
    return;
  }
  // A scalar has no axis to step along.
  if (result.axes.empty()) {
    return add_strategy(request, broadcasting, distribute_row_major({1}, 1), strategies);
  }
  strategies.push_back(strategy_for(request, {result, *owners, broadcasting}));
}

}  // namespace

std::vector<Strategy> elementwise_strategies(const PlanRequest& request) {
  const TensorType& type = request.graph.type_of(request.op.result());
  const Broadcasting broadcasting = broadcasting_of(request);
  std::vector<Strategy> strategies;
  std::vector<size_t> order = first_axes(type.shape.size());
  for (size_t input = 0; input < request.op.inputs().size(); ++input) {
    if (request.graph.type_of(request.op.operands[input]).elements() != type.elements()) continue;
    const Layout& held = request.layouts[input].value();
    if (strategies.empty()) order = memory_order(held, type.shape);
    if (!held.in_dram) add_strategy(request, broadcasting, held, strategies);
  }
  for (const int64_t tiles : tile_counts_for(type, request.arch.tiles.count)) {
    add_strategy(request, broadcasting, distribute(type.shape, order, tiles), strategies);
  }
  return strategies;
}

}  // namespace tilesim
