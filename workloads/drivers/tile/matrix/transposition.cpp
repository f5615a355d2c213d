#include "workloads/drivers/tile/matrix/transposition.hpp"

#include <algorithm>

#include "models/cost/section_cost.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

struct Transposition {
  Layout before;
  Layout arrival;  ///< On the tiles of `after`, but row-major, which keeps the runs of the exchange long.
  Layout after;
  Copy copy;
  int64_t tile_count = 0;

  std::vector<Instruction> emit(int64_t source, int64_t staging, int64_t destination) const {
    Copy placed = copy;
    placed.source.address = staging;
    placed.destination.address = destination;
    return {{Sync(), all_tiles(tile_count)},
            {Transfer{.descriptor = redistribute(before, source, arrival, staging, copy.element_bytes)}},
            {std::move(placed), tiles_of(after)}};
  }
};

Transposition channels_innermost(const PlanRequest& request, size_t input) {
  const Layout& before = request.layouts[input].value();
  const int64_t tile_count = request.arch.tiles.count;
  TensorType type = request.graph.type_of(request.op.inputs[input]);
  std::vector<size_t> order = to_channels_last;
  if (request.op.is<ConvAttributes>()) {
    type.shape = request.graph.image_shape(request.op, request.op.inputs[input]);
  } else {
    order = first_axes(type.shape.size());
    std::swap(order[order.size() - 2], order.back());
  }
  const Layout after = distribute(type.shape, order, tile_count);
  Transposition result{before, after, after, {type.format->bytes()}, tile_count};
  Shape shards;
  for (const LayoutAxis& axis : after.axes) shards.push_back(axis.spans.front().count);
  const Shape strides = row_major_strides(shards);
  Copy& copy = result.copy;
  for (const size_t axis : order) {
    result.arrival.axes[axis].stride = strides[axis];
    copy.shape.push_back(shards[axis]);
    copy.source.strides.push_back(strides[axis] * copy.element_bytes);
    copy.destination.strides.push_back(after.axes[axis].stride * copy.element_bytes);
  }
  return result;
}

}  // namespace

std::optional<size_t> transposable_input(const PlanRequest& request) {
  const Operator& op = request.op;
  const auto* matmul = std::get_if<MatmulAttributes>(&op.attributes);
  const size_t input = matmul != nullptr ? 1 : 0;
  const std::optional<Layout>& layout = request.layouts[input];
  const bool is_turned = matmul != nullptr ? matmul->transposes_weights : has_channels_last(op);
  return layout && !layout->in_dram && !is_turned && op.part_of.empty() ? std::optional(input) : std::nullopt;
}

Outcome transposing_first(const PlanRequest& request,
                          const std::function<Outcome(const PlanRequest&)>& plan_rest) {
  const size_t input = transposable_input(request).value();
  const Transposition transposition = channels_innermost(request, input);
  const int64_t bytes = buffer_bytes(transposition.after.elements_per_tile,
                                     *request.graph.type_of(request.op.inputs[input]).format);
  const int64_t own_bytes = bytes + section_cost(request.arch, transposition.emit(0, 0, 0)).most_code_bytes();
  PlanRequest rest = request;
  rest.layouts[input] = transposition.after;
  rest.budget_bytes -= own_bytes;
  Outcome outcome = plan_rest(rest);
  if (auto* out_of_memory = std::get_if<OutOfMemory>(&outcome)) {
    out_of_memory->needed_bytes += own_bytes;
    return outcome;
  }
  auto& plan = std::get<OperatorPlan>(outcome);
  plan.operands[input] = transposition.before;
  plan.choice.value().transpose_first = true;
  // The staging buffer lies where the rest has its own scratch later.
  plan.scratch_bytes = bytes + std::max(bytes, plan.scratch_bytes);
  plan.largest_scratch = std::max(plan.largest_scratch, {"transposed input", bytes});
  plan.emit = [transposition, input, bytes, emit_rest = std::move(plan.emit)](Bindings bindings) {
    std::vector<Instruction> code =
        transposition.emit(bindings.operands[input], bindings.scratch + bytes, bindings.scratch);
    bindings.operands[input] = bindings.scratch;
    bindings.scratch += bytes;
    for (Instruction& instruction : emit_rest(bindings)) code.push_back(std::move(instruction));
    return code;
  };
  measure(request.arch, plan);
  const int64_t needed_bytes = budget_taken(request, plan);
  if (needed_bytes > request.budget_bytes) return OutOfMemory{needed_bytes, plan.largest_scratch};
  return outcome;
}

}  // namespace tilesim
