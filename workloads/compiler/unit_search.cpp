#include "workloads/compiler/unit_search.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Tracks the total cycles of a choice of units. The time to move an operator does not grow with the graph.
class UnitSearch {
 public:
  UnitSearch(const Graph& graph, const std::vector<Assignment>& assignments,
             const std::vector<int64_t>& copy_cycles, bool on_tiles)
      : graph_(graph),
        assignments_(assignments),
        copy_cycles_(copy_cycles),
        units_(assignments.size(), Unit::host),
        results_(graph.values.size()) {
    for (OperatorId index = 0; index < units_.size(); ++index) {
      cycles_ = checked_add(cycles_, own_cycles(index));
    }
    for (OperatorId index = 0; index < units_.size(); ++index) {
      move(index, preferred_unit(assignments[index], on_tiles));
    }
  }

  int64_t cycles() const { return cycles_; }
  const std::vector<Unit>& units() const { return units_; }

  void improve() {
    for (int64_t before = cycles_ + 1; cycles_ < before;) {
      before = cycles_;
      for (OperatorId first = 0; first < units_.size(); ++first) try_run_from(first);
    }
  }

 private:
  struct Result {
    int64_t users_on_tiles = 0;
    int64_t copy_cycles = 0;
  };

  /// Neighbours move on or off the tiles together, because one alone may not be worth its transfers.
  void try_run_from(OperatorId first) {
    constexpr size_t longest_run = 8;
    const std::vector<Unit> before(units_.begin() + first,
                                   units_.begin() + std::min(units_.size(), first + longest_run));
    std::pair<int64_t, size_t> best{cycles_, 0};
    for (size_t moved = 0; moved < before.size(); ++moved) {
      move(first + moved, preferred_unit(assignments_[first + moved], before.front() != Unit::tiles));
      best = std::min(best, {cycles_, moved + 1});
    }
    for (size_t moved = best.second; moved < before.size(); ++moved) move(first + moved, before[moved]);
  }

  int64_t own_cycles(OperatorId index) const {
    return assignments_[index].estimates.at(static_cast<size_t>(units_[index])).value_or(0);
  }

  void move(OperatorId index, Unit unit) {
    const int change = (unit == Unit::tiles ? 1 : 0) - (units_[index] == Unit::tiles ? 1 : 0);
    cycles_ -= own_cycles(index);
    units_[index] = unit;
    cycles_ = checked_add(cycles_, own_cycles(index));
    if (change == 0) return;
    for (const ValueId id : graph_.operators[index].inputs()) {
      results_[id].users_on_tiles += change;
      reprice(id);
    }
    for (const ValueId id : graph_.operators[index].results) reprice(id);
  }

  void reprice(ValueId id) {
    // Inputs and constants cost nothing here, because they are loaded before the run.
    const Value& value = graph_.values[id];
    if (!value.producer) return;
    Result& result = results_[id];
    const int64_t ends_on_tiles = result.users_on_tiles + (units_[*value.producer] == Unit::tiles ? 1 : 0);
    const int64_t cycles =
        ends_on_tiles > std::ssize(value.users) ? 0 : checked_multiply(ends_on_tiles, copy_cycles_[id]);
    cycles_ = checked_add(cycles_ - std::exchange(result.copy_cycles, cycles), cycles);
  }

  const Graph& graph_;
  const std::vector<Assignment>& assignments_;
  const std::vector<int64_t>& copy_cycles_;
  std::vector<Unit> units_;
  std::vector<Result> results_;
  int64_t cycles_ = 0;
};

}  // namespace

Unit preferred_unit(const Assignment& assignment, bool wants_tiles) {
  const auto& [tiles, array, host] = assignment.estimates;
  if ((wants_tiles && tiles) || (!array && !host)) return Unit::tiles;
  return array && (!host || *array <= *host) ? Unit::array : Unit::host;
}

std::vector<Unit> choose_units(const Graph& graph, const std::vector<Assignment>& assignments,
                               const std::vector<int64_t>& copy_cycles) {
  UnitSearch from_tiles(graph, assignments, copy_cycles, true);
  UnitSearch from_dram(graph, assignments, copy_cycles, false);
  from_tiles.improve();
  from_dram.improve();
  return (from_dram.cycles() < from_tiles.cycles() ? from_dram : from_tiles).units();
}

}  // namespace tilesim
