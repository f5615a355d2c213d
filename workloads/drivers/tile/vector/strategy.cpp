#include "workloads/drivers/tile/vector/strategy.hpp"

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

namespace {

Outcome fastest_strategy(const PlanRequest& request, int64_t step_limit,
                         const std::function<std::vector<Strategy>(int64_t steps)>& strategies) {
  if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
  std::optional<Plan> fastest;
  std::optional<OutOfMemory> smallest;
  for (int64_t steps = 1; steps <= step_limit && !fastest; steps *= 2) {
    for (Strategy& strategy : strategies(steps)) {
      TileEmitter emitter(request);
      if (strategy.emit) strategy.emit(emitter);
      Plan plan = tile_plan(request.arch, std::move(emitter).finish(), placed_operands(request),
                            std::move(strategy.result));
      plan.reused_operand = strategy.reused_operand;
      const int64_t bytes = budget_taken(request, plan);
      if (bytes > request.budget_bytes) {
        if (!smallest || bytes < smallest->needed_bytes) smallest = {bytes, plan.kernel->largest_buffer};
      } else if (!fastest || plan.estimated_cycles < fastest->estimated_cycles) {
        fastest = std::move(plan);
      }
    }
  }
  return fastest ? Outcome(std::move(*fastest)) : Outcome(smallest.value());
}

}  // namespace

Outcome plan_vector(const PlanRequest& request,
                    std::vector<Strategy> (*strategies)(const PlanRequest&, int64_t steps)) {
  return fastest_strategy(request, 16, [&](int64_t steps) { return strategies(request, steps); });
}

Outcome plan_vector(const PlanRequest& request, std::vector<Strategy> (*strategies)(const PlanRequest&)) {
  return fastest_strategy(request, 1, [&](int64_t /*steps*/) { return strategies(request); });
}

View TileEmitter::fetch(size_t input, const Layout& wanted) {
  const Format& format = *graph().type_of(op().operands[input]).format;
  return local_view(
      wanted,
      code().fetch("input buffer", format, held_[input].value(), operand_address(input), wanted).at.address,
      format);
}

void TileEmitter::deliver(size_t input, const Layout& wanted) {
  code().send(redistribute(held_[input].value(), operand_address(input), wanted, result_address(),
                           graph().type_of(op().result()).format->bytes()));
}

void TileEmitter::in_steps(const Layout& result, size_t axis, int64_t steps,
                           const std::function<void(int64_t, const View&)>& emit) {
  const View whole = this->result(result);
  const int64_t entries = whole.shape[axis];
  const int64_t chunk = ceil_div(entries, steps);
  for (int64_t first = 0; first < entries; first += chunk) {
    const size_t mark = code().mark();
    emit(first, whole.sliced(axis, first, std::min(chunk, entries - first)));
    code().release(mark);
  }
}

View TileEmitter::result(const Layout& layout) const {
  return local_view(layout, result_address(), *graph().type_of(op().result()).format);
}

}  // namespace tilesim
