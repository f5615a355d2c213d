#include "workloads/drivers/tile/hbc/table_lookup.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "models/cost/section_cost.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

using formats::int32;

/// This matches the grain of a distributed tensor, so a table with one part per tile need not move.
constexpr int64_t part_grain = 8;

Typed advanced(Typed row, int64_t elements) {
  row.at.address.offset += elements * row.format->bytes();
  return row;
}

/// Returns an axis over `count` tiles. Each has its own entry, or a copy of the one entry if the extent is 1.
LayoutAxis tile_axis(int64_t extent, int64_t count, int64_t tile_stride) {
  LayoutAxis axis{extent};
  for (int64_t index = 0; index < count; ++index) {
    axis.spans.push_back({index % extent, 1, index * tile_stride});
  }
  return axis;
}

class LookupEmitter {
 public:
  LookupEmitter(KernelBuilder& code, const TableLookup& lookup, const LookupGrid& grid, int64_t tile_count)
      : code_(code),
        lookup_(lookup),
        owners_(lookup.owners.count()),
        parts_{lookup.entries,
               std::min(lookup.entries, round_up(ceil_div(lookup.entries, grid.parts), part_grain))},
        teams_{owners_, ceil_div(owners_, tile_count / parts_.count())},
        chunk_(ceil_div(lookup.owners.shard, grid.steps)) {}

  int64_t steps() const { return parts_.count() == 1 ? 1 : ceil_div(lookup_.owners.shard, chunk_); }

  void emit(int64_t most_steps = std::numeric_limits<int64_t>::max()) {
    const size_t mark = code_.mark();
    Layout wanted = parts_.layout();
    wanted.axes.push_back(tile_axis(1, teams_.count(), parts_.count()));
    for (const ShardedTable& table : lookup_.tables) {
      parts_at_.push_back(code_.fetch("part of a table", *table.format, table.layout, table.address, wanted));
    }
    if (parts_.count() == 1) {
      for (size_t index = 0; index < parts_at_.size(); ++index) {
        look_up(index, lookup_.keys, lookup_.owners.shard, lookup_.tables[index].answers);
      }
    } else {
      ask_all_parts(std::min(most_steps, steps()));
    }
    code_.release(mark);
  }

 private:
  const Format& answer_format(size_t table) const { return *lookup_.tables[table].answers.format; }

  /// Tiles with a shorter last part get their own instruction, because a search must stop at the table's end.
  void look_up(size_t table, const Typed& keys, int64_t count, const Typed& answers) {
    const int64_t tiles = teams_.count() * parts_.count();
    TileSet full;
    TileSet shorter;
    for (TileId tile = 0; tile < tiles; ++tile) {
      const bool is_last = (tile + 1) % parts_.count() == 0;
      (is_last && parts_.last_shard() < parts_.shard ? shorter : full).push_back(tile);
    }
    Typed entries = parts_at_[table];
    entries.at.strides.push_back(0);
    code_.run(Lookup{lookup_.search, parts_.shard, {count}, keys, entries, answers.at}, full);
    if (!shorter.empty()) {
      code_.run(Lookup{lookup_.search, parts_.last_shard(), {count}, keys, entries, answers.at}, shorter);
    }
  }

  void ask_all_parts(int64_t steps) {
    Typed keys = lookup_.keys;
    if (!lookup_.search) {
      part_of_key_ = code_.take("buffer of keys", lookup_.owners.shard, int32);
      keys = code_.take("buffer of keys", lookup_.owners.shard, int32);
      split_keys(keys);
    }
    for (int64_t first = 0; first < steps * chunk_; first += chunk_) {
      code_.begin_iteration({first / chunk_});
      const size_t mark = code_.mark();
      emit_step(keys, first, std::min(chunk_, lookup_.owners.shard - first));
      code_.release(mark);
    }
  }

  void split_keys(const Typed& within_part) {
    const ScalarOperand length = real(parts_.shard);
    Expression part;
    part.apply(Function::divide, int32, {part.read(0), length});
    code_.run(map_of(part, {lookup_.keys}, part_of_key_, {lookup_.owners.shard}), lookup_.owners.tiles());
    Expression rest;
    const ScalarOperand before = rest.apply(Function::multiply, int32, {rest.read(1), length});
    rest.apply(Function::subtract, int32, {rest.read(0), before});
    code_.run(map_of(rest, {lookup_.keys, part_of_key_}, within_part, {lookup_.owners.shard}),
              lookup_.owners.tiles());
  }

  /// Lays out [parts, owners, count] on the grid. Keys have a `part_extent` of 1, so every part gets a copy.
  Layout on_grid(int64_t part_extent, int64_t count) const {
    LayoutAxis members = teams_.layout().axes.front();
    members.stride = count;
    for (Span& team : members.spans) team.tile *= parts_.count();
    return {{tile_axis(part_extent, parts_.count(), 1), members, whole_axis(count)}};
  }

  Layout on_owners(int64_t part_extent, int64_t count) const {
    return {{whole_axis(part_extent, count), tile_axis(owners_, owners_, 1), whole_axis(count)}};
  }

  void emit_step(const Typed& keys, int64_t first, int64_t count) {
    const int64_t parts = parts_.count();
    const int64_t team_keys = teams_.shard * count;
    const Typed asked = code_.take("buffer of a team's keys", team_keys, *keys.format);
    code_.send(redistribute(on_owners(1, count), advanced(keys, first).at.address, on_grid(1, count),
                            asked.at.address, keys.format->bytes()));
    std::vector<Typed> answers;
    for (size_t table = 0; table < parts_at_.size(); ++table) {
      look_up(
          table, asked, team_keys,
          answers.emplace_back(code_.take("buffer of a part's answers", team_keys, answer_format(table))));
    }
    for (Typed& answer : answers) {
      const Typed gathered = code_.take("buffer of all parts' answers", parts * count, *answer.format);
      code_.send(redistribute(on_grid(parts, count), answer.at.address, on_owners(parts, count),
                              gathered.at.address, answer.format->bytes()));
      answer = gathered;
    }
    for (size_t table = 0; table < answers.size(); ++table) {
      code_.run(pick(answers[table], first, count, advanced(lookup_.tables[table].answers, first)),
                lookup_.owners.tiles());
    }
  }

  Operation pick(Typed answers, int64_t first, int64_t count, const Typed& result) const {
    const int64_t bytes = answers.format->bytes();
    if (lookup_.search) {
      answers.at.strides = {bytes, count * bytes};
      return Reduce{.shape = {count}, .terms = {parts_.count()}, .source = answers, .destination = result};
    }
    answers.at.strides = {count * bytes, bytes};
    return Lookup{false, parts_.count(), {count}, advanced(part_of_key_, first), answers, result.at};
  }

  KernelBuilder& code_;
  const TableLookup& lookup_;
  int64_t owners_;
  Owners parts_;  ///< The tables' entries are split into parts.
  Owners teams_;  ///< The owners are split into teams.
  int64_t chunk_;
  std::vector<Typed> parts_at_;
  Typed part_of_key_;
};

/// Returns the look-up's scratch bytes, and its cycles with the price of its code. All steps are alike, so
/// it emits only the first two.
std::pair<int64_t, double> cost_of(const Architecture& arch, const TableLookup& lookup,
                                   const LookupGrid& grid, const Prices& prices) {
  std::array<int64_t, 2> cycles{};
  std::pair<int64_t, double> cost;
  int64_t steps = 1;
  for (int64_t index = 0; index < std::min<int64_t>(steps, 2); ++index) {
    KernelBuilder code(arch.tiles.count);
    LookupEmitter emitter(code, lookup, grid, arch.tiles.count);
    steps = emitter.steps();
    emitter.emit(index + 1);
    const Kernel kernel = std::move(code).finish();
    const SectionCost section = section_cost(arch, kernel.code);
    cost = {kernel.scratch_bytes, prices.of(real(section.most_code_bytes()), 0)};
    cycles.at(index) = section.estimated_cycles;
  }
  return {cost.first, cost.second + real(cycles[0] + (steps - 1) * (cycles[1] - cycles[0]))};
}

/// Returns part counts from one to the tile count, each about 1.5 times the last, raised to use up the tiles.
std::vector<int64_t> part_counts(int64_t entries, int64_t tiles) {
  std::vector<int64_t> counts;
  const int64_t most = std::min(tiles, ceil_div(entries, part_grain));
  for (int64_t parts = 1; parts < most; parts = std::max(parts + 1, counts.back() * 3 / 2)) {
    counts.push_back(tiles / (tiles / parts));
  }
  counts.push_back(tiles);
  return counts;
}

}  // namespace

LookupGrid choose_grid(const Architecture& arch, const TableLookup& lookup, int64_t budget_bytes,
                       const Prices& prices) {
  LookupGrid best;
  // Grids are ranked by the bytes over budget, and then by cycles.
  std::pair best_rank{std::numeric_limits<int64_t>::max(), 0.0};
  for (const int64_t parts : part_counts(lookup.entries, arch.tiles.count)) {
    int64_t missing_before = std::numeric_limits<int64_t>::max();
    for (int64_t steps = 1; steps <= lookup.owners.shard && missing_before > 0; steps += ceil_div(steps, 2)) {
      const auto [bytes, cycles] = cost_of(arch, lookup, {parts, steps}, prices);
      const std::pair rank{std::max<int64_t>(bytes - budget_bytes, 0), cycles};
      if (rank < best_rank) std::tie(best_rank, best) = std::pair(rank, LookupGrid{parts, steps});
      if (rank.first >= missing_before) break;
      missing_before = rank.first;
    }
  }
  return best;
}

void emit_lookup(KernelBuilder& code, const TableLookup& lookup, const LookupGrid& grid, int64_t tile_count) {
  LookupEmitter(code, lookup, grid, tile_count).emit();
}

}  // namespace tilesim
