#include "workloads/drivers/tile/matrix/transposition.hpp"

#include <utility>

#include "models/cost/section_cost.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

struct Transposed {
  Layout layout;
  Address address;
};

/// Emits the transposition into a new buffer, which stays taken.
Transposed emit_transposition(const PlanRequest& request, size_t input, KernelBuilder& kernel) {
  TensorType type = request.graph.type_of(request.op.operands[input]);
  std::vector<size_t> order = to_channels_last;
  if (request.op.is<ConvAttributes>()) {
    type.shape = request.graph.image_shape(request.op, request.op.operands[input]);
  } else {
    order = first_axes(type.shape.size());
    std::swap(order[order.size() - 2], order.back());
  }
  const Layout after = distribute(type.shape, order, request.arch.tiles.count);
  const int64_t bytes = buffer_bytes(after.elements_per_tile, *type.format);
  const Address transposed = kernel.take("transposed input", bytes);
  const size_t mark = kernel.mark();
  const Address staging = kernel.take("staging buffer of the transposition", bytes);

  // The data arrives on the tiles of `after` in row-major order, for long exchange runs.
  Layout arrival = after;
  Shape shards;
  for (const LayoutAxis& axis : after.axes) shards.push_back(axis.spans.front().count);
  const Shape strides = row_major_strides(shards);
  Copy copy{type.format->bytes(), {}, {staging}, {transposed}};
  for (const size_t axis : order) {
    arrival.axes[axis].stride = strides[axis];
    copy.shape.push_back(shards[axis]);
    copy.source.strides.push_back(strides[axis] * copy.element_bytes);
    copy.destination.strides.push_back(after.axes[axis].stride * copy.element_bytes);
  }
  kernel.send(redistribute(request.layouts[input].value(), operand_address(input), arrival, staging,
                           copy.element_bytes));
  kernel.run(std::move(copy), tiles_of(after));
  kernel.release(mark);
  return {after, transposed};
}

}  // namespace

std::optional<size_t> transposable_input(const PlanRequest& request) {
  const Operator& op = request.op;
  const auto* matmul = op.find<MatmulAttributes>();
  const size_t input = matmul != nullptr ? 1 : 0;
  const std::optional<Layout>& layout = request.layouts[input];
  const bool is_turned = matmul != nullptr ? matmul->transposes_weights : op.has_channels_last();
  return layout && !layout->in_dram && !is_turned && op.mapping.part_of.empty() ? std::optional(input)
                                                                                : std::nullopt;
}

Outcome transposing_first(const PlanRequest& request,
                          const std::function<Outcome(const PlanRequest&)>& plan_rest) {
  const size_t input = transposable_input(request).value();
  KernelBuilder kernel(request.arch.tiles.count);
  const Transposed transposed = emit_transposition(request, input, kernel);
  KernelArguments arguments{.results = {result_address()}};
  for (size_t index = 0; index < request.layouts.size(); ++index) {
    arguments.operands.push_back(operand_address(index));
  }
  arguments.operands[input] = transposed.address;
  const int64_t own_bytes =
      kernel.taken_bytes() + section_cost(request.arch, kernel.code()).most_code_bytes();
  PlanRequest rest = request;
  rest.layouts[input] = transposed.layout;
  rest.budget_bytes -= own_bytes;
  Outcome outcome = plan_rest(rest);
  if (auto* out_of_memory = std::get_if<OutOfMemory>(&outcome)) {
    out_of_memory->needed_bytes += own_bytes;
    return outcome;
  }
  const Plan& products = std::get<Plan>(outcome);
  arguments.scratch = kernel.allocate_for(*products.kernel, kernel.stage());
  bind_kernel(*products.kernel, arguments, kernel.code());
  Plan plan = tile_plan(request.arch, std::move(kernel).finish(), products.operands, products.result);
  plan.operands[input] = request.layouts[input].value();
  plan.choice = products.choice;
  plan.choice.value().transpose_first = true;
  const int64_t needed_bytes = budget_taken(request, plan);
  if (needed_bytes > request.budget_bytes) return OutOfMemory{needed_bytes, plan.kernel->largest_buffer};
  return plan;
}

}  // namespace tilesim
