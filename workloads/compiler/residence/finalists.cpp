#include "workloads/compiler/residence/finalists.hpp"

#include <algorithm>

namespace tilesim {

int64_t Finalists::add(const Path& path) {
  const auto [entry, is_new] = spare_bytes_.try_emplace({path.cycles, path.arena_bytes, path.lasting_bytes});
  if (!is_new) return entry->second;
  TileProgram program(graph_, draft_of(*graph_, path.steps));
  const int64_t spare_bytes = entry->second = program.spare_bytes();
  room_bytes_ =
      spare_bytes_.size() == 1 ? path.bytes() + spare_bytes : (room_bytes_ + path.bytes() + spare_bytes) / 2;
  if (spare_bytes < 0) {
    if (!smallest_ || spare_bytes > smallest_->spare_bytes()) smallest_ = std::move(program);
    return spare_bytes;
  }
  path_cycles_ = std::min(path_cycles_, real(path.cycles));
  if (fastest_ && fastest_->estimated_cycles() <= program.estimated_cycles()) return spare_bytes;
  fastest_ = std::move(program);
  fastest_arena_bytes_ = path.arena_bytes;
  return spare_bytes;
}

/// The paths come from the smallest to the fastest. The first rounds home in on the last that fits. Since the
/// error varies, the later rounds try some of the next ones too.
void Finalists::add_best_of(const PathSearch& paths) {
  constexpr int most_rounds = 12;
  constexpr int most_misses = 5;
  const std::vector<PathSearch::Summary> all = paths.summaries();
  const auto is_of_use = [&](size_t index) { return real(all[index].cycles) < 0.998 * path_cycles_; };
  std::vector<bool> is_tried(all.size());
  int64_t room_bytes = room_bytes_;
  for (int round = 0, misses = 0; round < most_rounds && misses < most_misses; ++round) {
    std::optional<size_t> next;
    for (size_t index = 0; index < all.size(); ++index) {
      if (is_tried[index] || !is_of_use(index)) continue;
      if (!next || all[index].bytes() <= room_bytes) next = index;
    }
    if (!next || all[*next].bytes() > room_bytes + room_bytes / 8) break;
    is_tried[*next] = true;
    const int64_t spare_bytes = add(paths.path(*next));
    room_bytes = all[*next].bytes() + spare_bytes;
    misses += spare_bytes < 0 && fastest_ ? 1 : 0;
  }
}

void Finalists::add_leaner_ones(const PathSearch& paths) {
  const std::vector<PathSearch::Summary> all = paths.summaries();
  int64_t most_bytes = room_bytes_;
  int added = 0;
  for (size_t index = all.size();
       index-- > 0 && added < 6 && real(all[index].cycles) < 1.25 * path_cycles_;) {
    if (all[index].bytes() > most_bytes) continue;
    add(paths.path(index));
    most_bytes = all[index].bytes() - room_bytes_ / 24;
    ++added;
  }
}

}  // namespace tilesim
