#include "workloads/compiler/forecast.hpp"

#include <algorithm>
#include <cmath>

namespace tilesim {

double price_at(int level) { return level == 0 ? 0 : std::exp2(level / 6.0 - 10); }

Trial trial_of(const TileProgram& program, Terms terms, int level, std::vector<Residence> residences) {
  const Graph& graph = program.graph().graph();
  const double tiles = real(program.graph().arch().tiles.count);
  double elastic_bytes = real(program.code_bytes() + program.constants().bytes);
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    const Layout* layout = program.draft().layouts[id];
    if (graph.is_constant(id) && layout != nullptr && !layout->in_dram)
      elastic_bytes -= real(graph.type_of(id).bytes()) / tiles;
  }
  return {std::move(terms),
          level,
          real(program.estimated_cycles()),
          program.arena_bytes(),
          program.spare_bytes(),
          std::max(elastic_bytes, 1.0),
          std::move(residences)};
}

Forecaster::Forecaster(const Trial& trial, const std::vector<const Trial*>& peers, const Trial& free)
    : trial_(trial),
      idle_price_(0.05 * (free.cycles + 1) / free.elastic_bytes),
      slope_(-0.12),
      streaming_(trial.residences) {
  for (const Trial* peer : peers) {
    if (peer->terms.streamed == trial.terms.streamed)
      elastic_bytes_by_level_[peer->level] = peer->elastic_bytes;
  }
  elastic_bytes_by_level_[trial.level] = trial.elastic_bytes;
  const auto& [lowest_level, most_bytes] = *elastic_bytes_by_level_.begin();
  const auto& [highest, least_bytes] = *elastic_bytes_by_level_.rbegin();
  if (const double distance = scale_of(highest) - scale_of(lowest_level); distance > 0.5) {
    slope_ = std::clamp(std::log2(least_bytes / most_bytes) / distance, -0.4, -0.03);
  }
  for (const Residence& residence : trial.residences) {
    if (!trial.terms.streamed[residence.id]) continue;
    streamed_bytes_ += residence.bytes;
    lost_cycles_ += residence.saved_cycles;
  }
}

double Forecaster::scale_of(int level) const { return std::log2(price_at(level) + idle_price_); }

/// The bytes follow a power of the price: between two trials the one through both, and beyond them `slope_`.
double Forecaster::elastic_bytes_at(int level) const {
  const auto above = elastic_bytes_by_level_.lower_bound(level);
  const auto below = above == elastic_bytes_by_level_.begin() ? above : std::prev(above);
  double slope = slope_;
  if (above != below && above != elastic_bytes_by_level_.end()) {
    slope = std::log2(above->second / below->second) /
            std::max(scale_of(above->first) - scale_of(below->first), 1e-9);
  }
  return below->second * std::exp2(slope * (scale_of(level) - scale_of(below->first)));
}

Forecast Forecaster::with_more_bytes(int64_t bytes) const {
  Forecast best;
  int64_t best_freed_bytes = 0;
  for (const int direction : {-1, 1}) {
    double cycles = trial_.cycles - lost_cycles_;
    double before = trial_.elastic_bytes;
    for (int level = trial_.level; level >= 0 && level <= highest_level; level += direction) {
      const double elastic_bytes = elastic_bytes_at(level);
      cycles += (std::exchange(before, elastic_bytes) - elastic_bytes) * price_at(level);
      const int64_t freed_bytes =
          std::llround(elastic_bytes - trial_.elastic_bytes) + streamed_bytes_ - bytes;
      // Another price changes the plans, and so makes the forecast less sure.
      const double doubt = level == trial_.level ? 0
                                                 : 0.002 * trial_.cycles +
                                                       0.25 * std::abs(cycles + lost_cycles_ - trial_.cycles);
      const double total = cycles + streaming_.lost_cycles(freed_bytes) + doubt;
      if (total >= best.cycles) continue;
      best = {total, level};
      best_freed_bytes = freed_bytes;
    }
  }
  best.streamed.resize(trial_.terms.streamed.size());
  for (const ValueId id : streaming_.streamed(best_freed_bytes)) best.streamed[id] = true;
  return best;
}

}  // namespace tilesim
