#include "workloads/compiler/residence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "isa/loops.hpp"
#include "workloads/compiler/forecast.hpp"

namespace tilesim {
namespace {

/// Holds the trials with one size of arena.
struct Track {
  std::vector<const Trial*> trials;
  Forecast next;                ///< This is never_fits if no further trial is worth while.
  double outlook = never_fits;  ///< The track has reached these cycles, or is expected to.
  double best_cycles = never_fits;
  int64_t margin_bytes = 0;
};

/// The search tries sizes of the arena. For each, it looks for the price and the streamed constants with
/// which the rest just fits. It goes on where the forecast is best, for as long as its effort lasts.
class ResidenceSearch {
 public:
  explicit ResidenceSearch(std::shared_ptr<const TileGraph> graph)
      : graph_(std::move(graph)),
        usable_bytes_(graph_->arch().tiles.sram_bytes() - graph_->arch().tiles.runtime_bytes) {}

  std::variant<TileProgram, Refusal> run() {
    // If the operators fit with free code and constants, nothing can be faster.
    attempt(usable_bytes_, {0, 0, std::vector<bool>(graph_->graph().values.size())});
    if (!best_ && !trials_.empty()) search();
    if (!best_ && !trials_.empty()) shrink_until_it_fits();
    if (!best_) return refusal();
    return std::move(*best_);
  }

 private:
  static constexpr double rung_step = 0.125;

  /// The sizes of the arena are rungs of a ladder, each with 13% higher odds of arena to rest.
  int64_t size_at(int rung) const {
    return std::llround(real(usable_bytes_) / (1 + std::exp(-rung_step * rung))) / 8 * 8;
  }
  int rung_below(int64_t bytes) const {
    return static_cast<int>(std::floor(
        std::log(real(std::max<int64_t>(bytes, 8)) / real(std::max<int64_t>(usable_bytes_ - bytes, 8))) /
        rung_step));
  }

  bool has_effort_left(double share) const {
    const double most_passes = std::clamp(6e7 / work_of_a_pass_, 12.0, 150.0);
    return real(passes_) < share * most_passes;
  }

  void attempt(int64_t arena_bytes, const Forecast& forecast) {
    Terms terms{arena_bytes, price_at(forecast.level), forecast.streamed};
    std::variant<Draft, Misfit> drafted = draft_for(*graph_, terms);
    Track& track = tracks_[arena_bytes];
    track.next = {};
    ++passes_;
    if (const auto* misfit = std::get_if<Misfit>(&drafted)) {
      if (!misfit_ || track.trials.empty()) misfit_ = *misfit;
      if (track.trials.empty()) least_arena_bytes_ = std::max(least_arena_bytes_, arena_bytes + 1);
      track.outlook = track.best_cycles;
      return;
    }
    TileProgram program(graph_, std::move(std::get<Draft>(drafted)));
    if (program.spare_bytes() < 0 || !trials_.empty())
      learn_from(program, std::move(terms), forecast.level, track);
    if (program.spare_bytes() >= 0) {
      if (!best_ || program.estimated_cycles() < best_->estimated_cycles()) best_ = std::move(program);
    } else if (!smallest_ || program.spare_bytes() > smallest_->spare_bytes()) {
      smallest_ = std::move(program);
    }
  }

  void learn_from(const TileProgram& program, Terms terms, int level, Track& track) {
    std::set<const TilePlan*> plans;
    double work = 0;
    for (const Step& step : program.draft().steps) {
      work += plans.insert(step.plan).second
                  ? real(run_count(step.plan->plan.kernel->code)) * real(graph_->arch().tiles.count + 200)
                  : 1000;
    }
    work_of_a_pass_ = std::max(work_of_a_pass_, work);
    std::vector<Residence> residences = residences_.of(program, terms);
    const Trial& trial =
        trials_.emplace_back(trial_of(program, std::move(terms), level, std::move(residences)));
    if (trial.spare_bytes >= 0) track.best_cycles = std::min(track.best_cycles, trial.cycles);
    const Forecaster forecaster(trial, track.trials, trials_.front());
    track.trials.push_back(&trial);
    track.next = untried(forecaster, trial, track);
    track.next.cycles = std::max(track.next.cycles, trials_.front().cycles);
    track.outlook = std::min(track.best_cycles, track.next.cycles);
  }

  /// A forecast that was tried and overflowed is asked again, with a margin.
  static Forecast untried(const Forecaster& forecaster, const Trial& trial, Track& track) {
    for (;;) {
      Forecast next = forecaster.with_more_bytes(trial.spare_bytes - track.margin_bytes);
      const auto same = std::find_if(track.trials.begin(), track.trials.end(), [&](const Trial* earlier) {
        return earlier->level == next.level && earlier->terms.streamed == next.streamed;
      });
      if (next.cycles == never_fits || same == track.trials.end()) return next;
      if ((*same)->spare_bytes >= 0) return {};
      track.margin_bytes += std::max(-(*same)->spare_bytes / 2, track.margin_bytes / 2 + 8);
    }
  }

  /// Starts the track of a rung from what another track has shown, and returns its outlook.
  double probe(int rung, const Trial& from) {
    const int64_t arena_bytes = size_at(rung);
    if (arena_bytes < least_arena_bytes_) return never_fits;
    if (!tracks_.contains(arena_bytes)) {
      // An arena that a trial has left partly empty is of no more use if it is larger.
      const int64_t expected_bytes =
          std::min(arena_bytes, std::max(trials_.front().arena_bytes, from.arena_bytes));
      Forecast guess = Forecaster(from, {}, trials_.front())
                           .with_more_bytes(from.spare_bytes + from.arena_bytes - expected_bytes);
      if (guess.cycles == never_fits) guess.level = std::min(std::max(from.level, 60) + 24, highest_level);
      attempt(arena_bytes, guess);
    }
    return tracks_.at(arena_bytes).outlook;
  }

  void improve(int64_t arena_bytes) {
    if (const Forecast next = tracks_.at(arena_bytes).next; next.cycles < never_fits)
      attempt(arena_bytes, next);
  }

  /// Returns a rung on which the operators fit their arena, if there is one.
  std::optional<int> first_rung() {
    const Trial& free = trials_.front();
    // The arena gets what is left over, if that is most of the room.
    const int64_t wanted =
        std::max(free.arena_bytes + free.spare_bytes, std::min(free.arena_bytes, usable_bytes_ / 2) * 3 / 4);
    for (int rung = rung_below(wanted) / 2 * 2; rung <= rung_below(usable_bytes_); rung += 4) {
      probe(rung, free);
      if (size_at(rung) >= least_arena_bytes_) return rung;
    }
    return std::nullopt;
  }

  /// Climbs along the ladder in shrinking strides. It looks two strides ahead, because the outlooks are
  /// rough.
  int climb(int rung) {
    const int highest = rung_below(trials_.front().arena_bytes) + 2;
    for (const int stride : {4, 2, 1}) {
      for (const int direction : {-1, 1}) {
        for (int next = rung + direction * stride; next <= highest && has_effort_left(0.65);
             next += direction * stride) {
          const Track& here = tracks_.at(size_at(rung));
          const double outlook = probe(next, *here.trials.back());
          if (size_at(next) < least_arena_bytes_) break;
          if (outlook < here.outlook || (here.outlook == never_fits && direction < 0)) {
            rung = next;
          } else if (std::abs(next - rung) > stride || outlook > 1.08 * here.outlook) {
            break;
          }
        }
      }
    }
    return rung;
  }

  /// Follows the tracks that promise to beat the best program, the most promising first.
  void settle() {
    while (has_effort_left(best_ ? 1 : 2)) {
      const auto next = std::min_element(tracks_.begin(), tracks_.end(), [](const auto& a, const auto& b) {
        return a.second.next.cycles < b.second.next.cycles;
      });
      const double to_beat = best_ ? 0.997 * real(best_->estimated_cycles()) : never_fits;
      if (next->second.next.cycles >= to_beat) return;
      improve(next->first);
    }
  }

  bool is_as_good_as_free() const {
    return best_ && real(best_->estimated_cycles()) <= 1.005 * trials_.front().cycles;
  }

  void search() {
    const std::optional<int> first = first_rung();
    if (!first) return settle();
    if (is_as_good_as_free()) return;
    improve(size_at(*first));
    const int rung = climb(*first);
    settle();
    // Any effort that is left goes to the other rungs, nearest first.
    constexpr int furthest = 24;
    for (int distance = 1; distance <= furthest && has_effort_left(0.9) && !is_as_good_as_free();
         ++distance) {
      for (const int other : {rung - distance, rung + distance}) {
        if (size_at(other - 2) <= trials_.front().arena_bytes)
          probe(other, *tracks_.at(size_at(rung)).trials.back());
      }
      settle();
    }
  }

  /// These last attempts are the same for every size of SRAM, so a workload that they fit goes on fitting.
  void shrink_until_it_fits() {
    const Forecast smallest{0, highest_level, std::vector<bool>(graph_->graph().values.size(), true)};
    for (int half_bits = 2 * ceil_log2(real(usable_bytes_)); half_bits > 6 && !best_; --half_bits) {
      const int64_t arena_bytes = std::llround(std::exp2(half_bits / 2.0)) / 8 * 8;
      if (arena_bytes >= usable_bytes_) continue;
      const size_t trials_before = trials_.size();
      attempt(arena_bytes, smallest);
      if (trials_.size() == trials_before) return;
    }
  }

  Refusal refusal() const {
    const TileConfig& tiles = graph_->arch().tiles;
    const OperatorId id = misfit_ ? misfit_->op : graph_->nodes().front().id;
    const Operator& op = graph_->graph().operators[id];
    if (!smallest_) {
      const OutOfMemory& lack = misfit_.value().out_of_memory;
      return {id, fmt::format("{}: {} '{}' does not fit: {} {} bytes on a tile beside its code, and a tile "
                              "has {}. The largest part is "
                              "the {}, with {} bytes, and the runtime takes {}",
                              to_string(op.location), op.type(), op.name,
                              lack.is_lower_bound ? "it needs at least" : "the smallest plan found needs",
                              lack.needed_bytes + tiles.runtime_bytes, tiles.sram_bytes(), lack.largest.name,
                              lack.largest.bytes, tiles.runtime_bytes)};
    }
    return {
        id,
        fmt::format(
            "{}: {} '{}' does not fit: the smallest plan found needs {} bytes on a tile, and a tile has {}. "
            "Buffers take {}, resident constants {}, all operators' code {}, and the runtime {}",
            to_string(op.location), op.type(), op.name, tiles.sram_bytes() - smallest_->spare_bytes(),
            tiles.sram_bytes(), smallest_->arena_bytes(), smallest_->constants().bytes,
            smallest_->code_bytes(), tiles.runtime_bytes)};
  }

  std::shared_ptr<const TileGraph> graph_;
  int64_t usable_bytes_;
  int64_t least_arena_bytes_ = 8;
  int64_t passes_ = 0;
  double work_of_a_pass_ = 1;
  ResidenceCosts residences_;
  std::deque<Trial> trials_;  ///< The first has the whole SRAM for its arena, and no price.
  std::map<int64_t, Track> tracks_;
  std::optional<TileProgram> best_;
  std::optional<TileProgram> smallest_;
  std::optional<Misfit> misfit_;
};

}  // namespace

std::variant<TileProgram, Refusal> plan_tiles(const Graph& graph, const std::vector<bool>& on_tiles,
                                              PlanCache& cache) {
  return ResidenceSearch(std::make_shared<const TileGraph>(graph, on_tiles, cache)).run();
}

}  // namespace tilesim
