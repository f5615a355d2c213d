#include "workloads/drivers/tile/vector/strategy.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace tilesim {
namespace {

/// Rounds up to one of 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20 and so on, so that budgets share their
/// plans.
int64_t usual_steps(int64_t steps) {
  return round_up(
      steps, static_cast<int64_t>(std::max<uint64_t>(std::bit_floor(static_cast<uint64_t>(steps)) / 4, 1)));
}

class VectorPlanner {
 public:
  using Strategies = std::vector<Strategy> (*)(const PlanRequest&);

  explicit VectorPlanner(Strategies strategies_for) : strategies_for_(strategies_for) {}

  Outcome operator()(const PlanRequest& request) {
    if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
    if (strategies_.empty()) strategies_ = strategies_for_(request);
    std::vector<size_t> order = first_axes(strategies_.size());
    const auto in_one_step = [&](size_t strategy) {
      return priced_cycles(request, plan(request, strategy, 1));
    };
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return in_one_step(a) < in_one_step(b); });
    const auto rank = [&](const Plan* each) {
      return std::pair(std::max(budget_taken(request, *each), request.budget_bytes),
                       priced_cycles(request, *each));
    };
    std::vector<const Plan*> ranking;
    for (const size_t strategy : order) {
      // Steps only add time, unless they overlap. Then they halve it at best.
      const double least = in_one_step(strategy) / (uses_dma(plan(request, strategy, 1)) ? 2 : 1);
      if (ranking.size() > request.rank &&
          rank(ranking[request.rank]) <= std::pair(request.budget_bytes, least)) {
        continue;
      }
      ranking.push_back(&in_best_steps(request, strategy));
      std::stable_sort(ranking.begin(), ranking.end(),
                       [&](const Plan* a, const Plan* b) { return rank(a) < rank(b); });
    }
    size_t place = std::min(request.rank, ranking.size() - 1);
    while (place > 0 && budget_taken(request, *ranking[place]) > request.budget_bytes) --place;
    return if_it_fits(request, *ranking[place]);
  }

 private:
  static bool uses_dma(const Plan& plan) {
    return std::any_of(
        plan.kernel->code.begin(), plan.kernel->code.end(),
        [](const Instruction& instruction) { return as_dma(instruction.operation) != nullptr; });
  }

  const Plan& plan(const PlanRequest& asked, size_t index, int64_t steps) {
    const auto [entry, is_new] = plans_.try_emplace({index, steps});
    if (!is_new) return entry->second;
    const Strategy& strategy = strategies_[index];
    std::optional<PlanRequest> with_layout;
    if (strategy.placed) with_layout.emplace(asked).layouts.front() = strategy.placed;
    const PlanRequest& request = with_layout ? *with_layout : asked;
    TileEmitter emitter(request, steps);
    if (strategy.emit) strategy.emit(emitter);
    const bool is_stored = !strategy.reused_operand && request.destination != Destination::sram;
    entry->second =
        tile_plan(request.arch, std::move(emitter.code()).finish(request.overlap), placed_operands(request),
                  is_stored ? stored_layout(request, strategy.result) : strategy.result);
    for (const Layout& table : strategy.tables) {
      entry->second.tables.push_back(is_stored ? stored_layout(request, table) : table);
    }
    entry->second.reused_operand = strategy.reused_operand;
    entry->second.division = Division{emitter.emitted_steps()};
    if (strategy.placed) {
      entry->second.constant_bytes =
          buffer_bytes(strategy.placed->elements_per_tile, *request.chains.front().front());
    }
    return entry->second;
  }

  /// Returns the smallest plan if none fits.
  const Plan& in_best_steps(const PlanRequest& request, size_t strategy) {
    int64_t steps = 1;
    const Plan* best = &plan(request, strategy, steps);
    const int64_t room = request.budget_bytes - budget_taken(request, *best) + best->kernel->scratch_bytes;
    for (int64_t best_steps = 1; best->kernel->scratch_bytes > room;) {
      if (room <= 0 || steps == most_steps || steps > 4 * best_steps) return *best;
      const double shortfall = real(best->kernel->scratch_bytes) / real(room);
      if (real(best_steps) * shortfall > real(most_steps)) return *best;
      steps =
          std::min(usual_steps(std::max(steps + 1, whole_cycles(real(best_steps) * shortfall))), most_steps);
      const Plan& finer = plan(request, strategy, steps);
      if (finer.kernel->scratch_bytes < best->kernel->scratch_bytes) {
        std::tie(best, best_steps) = std::pair(&finer, steps);
      }
    }
    // More steps shorten the first load and the last store, which nothing hides.
    constexpr int64_t enough_steps = 64;
    for (int misses = 0; misses < 2 && uses_dma(*best) && steps < enough_steps;) {
      const Plan& finer = plan(request, strategy, steps *= 2);
      const bool gains = finer.kernel->scratch_bytes <= room &&
                         priced_cycles(request, finer) < 0.99 * priced_cycles(request, *best);
      if (gains) best = &finer;
      misses += gains ? 0 : 1;
    }
    return *best;
  }

  Strategies strategies_for_;
  std::vector<Strategy> strategies_;
  std::map<std::pair<size_t, int64_t>, Plan> plans_;  ///< The key has the strategy and the steps.
};

}  // namespace

Planner vector_planner(std::vector<Strategy> (*strategies_for)(const PlanRequest&)) {
  return VectorPlanner(strategies_for);
}

}  // namespace tilesim
