#include "workloads/drivers/tile/matrix/transposition.hpp"

#include <map>
#include <utility>

#include "workloads/kernels/redistribute.hpp"
#include "workloads/kernels/view.hpp"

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
  compact(arrival, first_axes(order.size()));
  const Format& format = *type.format;
  kernel.send(
      transfer_of(request.layouts[input].value(), operand_address(input), arrival, staging, format.bytes()));
  const View from = local_view(arrival, staging, format).permuted(order);
  const View to = local_view(after, transposed, format).permuted(order);
  kernel.run(Copy{format.bytes(), from.shape, from.at, to.at}, tiles_of(after));
  kernel.release(mark);
  return {after, transposed};
}

class TransposingPlanner {
 public:
  explicit TransposingPlanner(Planner rest) : rest_(std::move(rest)) {}

  Outcome operator()(const PlanRequest& request) {
    const size_t input = transposable_input(request).value();
    if (!start_) transposed_ = emit_transposition(request, input, start_.emplace(request.arch.tiles.count));
    PlanRequest rest = request;
    rest.layouts[input] = transposed_.layout;
    rest.budget_bytes -= start_->taken_bytes();
    const std::optional<OutOfMemory> need = hopeless(rest);
    Outcome outcome = need ? Outcome(*need) : rest_(rest);
    if (auto* out_of_memory = std::get_if<OutOfMemory>(&outcome)) {
      out_of_memory->needed_bytes += start_->taken_bytes();
      return outcome;
    }
    const Plan& products = std::get<Plan>(outcome);
    const auto [entry, is_new] = plans_.try_emplace(products.kernel);
    if (is_new) entry->second = joined_with(request, input, products, *start_);
    return if_it_fits(request, entry->second);
  }

 private:
  Plan joined_with(const PlanRequest& request, size_t input, const Plan& products,
                   KernelBuilder kernel) const {
    KernelArguments arguments{.results = {result_address()},
                              .scratch = kernel.allocate_for(*products.kernel, kernel.stage())};
    for (size_t index = 0; index < request.layouts.size(); ++index) {
      arguments.operands.push_back(index == input ? transposed_.address : operand_address(index));
    }
    kernel.call(*products.kernel, arguments);
    Plan plan = tile_plan(request.arch, std::move(kernel).finish(), products.operands, products.result);
    plan.operands[input] = request.layouts[input].value();
    plan.constant_bytes = products.constant_bytes;
    plan.penalty_cycles = products.penalty_cycles;
    plan.choice = products.choice;
    plan.is_forced_by_habit = products.is_forced_by_habit;
    plan.choice.value().transpose_first = true;
    return plan;
  }

  Planner rest_;
  std::optional<KernelBuilder> start_;
  Transposed transposed_;
  std::map<std::shared_ptr<const Kernel>, Plan> plans_;  ///< The key is the kernel of the products.
};

}  // namespace

std::optional<size_t> transposable_input(const PlanRequest& request) {
  const Operator& op = request.op;
  const auto* matmul = op.find<MatmulAttributes>();
  const size_t input = matmul != nullptr ? 1 : 0;
  const std::optional<Layout>& layout = request.layouts[input];
  const bool is_turned = matmul != nullptr ? matmul->transposes_weights : op.has_channels_last();
  return layout && !is_turned && !request.graph.values[op.operands[input]].storage &&
                 op.mapping.part_of.empty()
             ? std::optional(input)
             : std::nullopt;
}

Planner transposing_first(Planner rest) { return TransposingPlanner(std::move(rest)); }

}  // namespace tilesim
