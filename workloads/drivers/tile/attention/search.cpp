#include "workloads/drivers/tile/attention/search.hpp"

#include <algorithm>

#include "models/cost/compute_cost.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/cost/vector_cost.hpp"
#include "models/network/network.hpp"

namespace tilesim {
namespace {

namespace dimension = attention_axis;

class BlockingEstimator {
 public:
  BlockingEstimator(const PlanRequest& request, const AttentionProblem& problem)
      : request_(request),
        problem_(problem),
        tiles_(problem.arch.tiles),
        network_(network_of(problem.arch)),
        dram_link_cycles_per_byte_(network_->link_cycles_per_byte(std::array{Flow{Flow::dram, {0}}})),
        keys_in_dram_(is_in_dram(Attention::k) || is_in_dram(Attention::v)),
        launch_cycles_(real(tiles_.dispatch_cycles + tiles_.vector.map_launch_cycles)),
        simple_cycles_(cycles_an_element(Function::multiply)),
        // Beside its exp, a score takes about six simple steps, and four more if it is masked.
        score_cycles_(cycles_an_element(Function::exp) + (problem.scales_first() ? 10 : 6) * simple_cycles_) {
    if (request.op.has(operand_name::mask)) {
      const Format& mask = *request.graph.type_of(request.op.operand(operand_name::mask)).format;
      mask_bytes_ = mask.bytes();
      score_cycles_ += mask.is_float() ? 0 : real(tiles_.vector.mask_slots);
    }
  }

  AttentionCandidate operator()(const AttentionBlocking& blocking) const {
    const auto steps = [&](size_t axis) { return blocking.steps(axis, problem_.extents[axis]); };
    const int64_t outer_steps = steps(dimension::batch) * steps(dimension::head) * steps(dimension::member);
    // The first and the last step of the queries stand for those between, whose keys grow evenly.
    const int64_t query_steps = steps(dimension::query);
    const int64_t ends = blocking.key_steps(problem_, 0) + blocking.key_steps(problem_, query_steps - 1);
    const int64_t blocks = ceil_div(outer_steps * query_steps * ends, 2);
    const Sizes sizes = sizes_of(blocking);
    return {blocking,
            real(blocks) * block_cycles(blocking, sizes) +
                real(outer_steps * query_steps) * rows_cycles(blocking, sizes),
            blocks, budget_bytes(blocking, sizes, outer_steps * query_steps)};
  }

 private:
  struct Sizes {
    int64_t groups;
    int64_t rows;  ///< These are of all groups.
    int64_t keys;
    int64_t mask_bytes;
  };

  bool is_in_dram(Attention::Side side) const { return request_.layouts[side].value().in_dram; }

  Sizes sizes_of(const AttentionBlocking& blocking) const {
    const auto& [batch, heads, members, queries, keys] = blocking.chunk;
    const Shape masked{batch, heads * members, queries, keys};
    int64_t mask_bytes = mask_bytes_;
    for (size_t axis = 0; axis < problem_.mask_shape.size(); ++axis) {
      mask_bytes *= std::min(masked[axis], problem_.mask_shape[axis]);
    }
    return {batch * heads, batch * heads * members * queries, keys, mask_bytes};
  }

  /// Returns the time of the function's arithmetic in float32, from a map that applies it often.
  double cycles_an_element(Function function) const {
    constexpr int64_t elements = 1 << 16;
    constexpr int64_t times = 8;
    const Typed row = row_at(0, formats::float32);
    const ScalarOp op{function, row.format, std::vector<ScalarOperand>(record_of(function).arity, 1)};
    return real(map_cycles(tiles_, {{elements}, {}, std::vector(times, op), row})) / real(elements * times);
  }

  /// So many parts of the chip each get these bytes, in copies on their tiles.
  double fetch_cycles(int64_t bytes, int64_t parts, bool in_dram) const {
    const Architecture& arch = problem_.arch;
    const double arrival = real(bytes) / arch.exchange.bytes_per_cycle;
    if (!in_dram) return real(arch.exchange.sync_cycles + network_->latency_cycles()) + arrival;
    const DramTraffic traffic{.read_bytes = bytes * parts};
    return std::max({arrival, dram_link_cycles_per_byte_ * real(traffic.read_bytes),
                     real(arrival_cycles(arch, traffic, tiles_link_time(arch, traffic)))});
  }

  /// Counts the elements of a block's keys, values and scores, if the tiles cast those for their products.
  int64_t cast_elements(const Sizes& n) const {
    return problem_.products != nullptr ? n.keys * (n.groups * (problem_.size + problem_.value_size) + n.rows)
                                        : 0;
  }

  double cast_cycles(const Sizes& n) const {
    return problem_.products != nullptr ? 2 * real(cast_elements(n)) * simple_cycles_ + 6 * launch_cycles_
                                        : 0;
  }

  /// Counts the elements of a block's keys and values, if the tiles widen them from the cache's format.
  int64_t cached_elements(const Sizes& n) const {
    return problem_.cache != nullptr ? n.keys * n.groups * (problem_.size + problem_.value_size) : 0;
  }

  /// Returns about the bytes in which a block's keys and values arrive.
  int64_t arriving_bytes(const Sizes& n) const {
    if (problem_.cache == nullptr) {
      return n.groups * n.keys * (problem_.size + problem_.value_size) * problem_.format.bytes();
    }
    return cached_elements(n) * (problem_.cache->bits + 1) / 8;
  }

  double block_cycles(const AttentionBlocking& blocking, const Sizes& n) const {
    const auto product_cycles = [&](int64_t terms, int64_t outputs) {
      return real(matrix_cycles(tiles_, problem_.mode, MatrixKernel::pointwise,
                                problem_.product_shape(n.groups, n.rows / n.groups, terms, outputs), false));
    };
    const int64_t bytes = problem_.format.bytes();
    const double per_row = real(n.keys) * score_cycles_ + 3 * real(problem_.value_size) * simple_cycles_ +
                           5 * real(tiles_.vector.row_slots + 2);
    const double compute = product_cycles(problem_.size, n.keys) +
                           product_cycles(n.keys, problem_.value_size) +
                           real(transposition_cycles(tiles_, n.groups * n.keys * problem_.value_size, bytes,
                                                     problem_.value_size, n.keys)) +
                           real(n.rows) * per_row + 8 * launch_cycles_ + cast_cycles(n) +
                           real(cached_elements(n)) * simple_cycles_;
    const auto& parts = blocking.parts;
    const double fetch =
        fetch_cycles(arriving_bytes(n) + n.mask_bytes,
                     parts[dimension::batch] * parts[dimension::head] * parts[dimension::key], keys_in_dram_);
    return keys_in_dram_ && request_.overlap == Overlap::double_buffers
               ? std::max(compute, fetch) + 0.05 * fetch
               : compute + fetch;
  }

  /// Counts what a chunk of queries takes apart from its blocks.
  double rows_cycles(const AttentionBlocking& blocking, const Sizes& n) const {
    const double finish = real(n.rows * problem_.value_size) * 3 * simple_cycles_ + 2 * launch_cycles_;
    const double fetch =
        real(n.rows * problem_.size * problem_.format.bytes()) / problem_.arch.exchange.bytes_per_cycle;
    const int64_t parts = blocking.parts[dimension::key];
    if (parts == 1) return fetch + finish;
    return fetch + 3 * finish + fetch_cycles(4 * n.rows * (problem_.value_size + 4 * parts), 1, false);
  }

  int64_t budget_bytes(const AttentionBlocking& blocking, const Sizes& n, int64_t row_steps) const {
    const int64_t grain = std::max(problem_.block_inputs(), problem_.block_outputs());
    const int64_t keys = round_up(n.keys, grain);
    const int64_t size = round_up(problem_.size, grain);
    const int64_t values = round_up(problem_.value_size, grain);
    const int64_t bytes = problem_.format.bytes();
    const int64_t partials = problem_.partials.bytes();
    const int64_t twins = request_.overlap == Overlap::double_buffers ? 2 : 1;
    const int64_t parts = blocking.parts[dimension::key];
    // An operand that is transposed on arrival takes a second buffer. That is the rule for v alone.
    const int64_t operands =
        n.rows * size * bytes * (is_in_dram(Attention::q) ? twins : 1) +
        (n.groups * keys * (size + values) * bytes + n.mask_bytes + 4 * (keys + n.rows)) *
            (keys_in_dram_ ? twins : 1) +
        n.groups * keys * values * bytes;
    const int64_t scores =
        n.rows * keys * (partials + bytes + (problem_.scales_first() && partials < 4 ? 4 : 0));
    const int64_t sums = n.rows * (values * (partials < 4 ? 4 + partials : 4) + 24 +
                                   (parts > 1 ? 8 * values + 32 * parts : 0));
    const int64_t results = n.rows * round_up(ceil_div(problem_.value_size, parts), 2) * bytes *
                            (request_.destination == Destination::sram ? row_steps : twins);
    return operands + scores + sums + results + cast_elements(n) + cached_elements(n);
  }

  const PlanRequest& request_;
  const AttentionProblem& problem_;
  const TileConfig& tiles_;
  std::unique_ptr<const Network> network_;
  double dram_link_cycles_per_byte_;
  bool keys_in_dram_;
  double launch_cycles_;
  double simple_cycles_;
  double score_cycles_;
  int64_t mask_bytes_ = 0;
};

/// Returns the ways to split the axes over the tiles, each in one step.
std::vector<AttentionBlocking> spatial_splits(const AttentionProblem& problem) {
  std::vector<std::pair<AttentionBlocking, int64_t>> partial{{{}, problem.arch.tiles.count}};
  for (const size_t axis :
       {dimension::batch, dimension::head, dimension::member, dimension::key, dimension::query}) {
    for (auto [blocking, tiles] : std::exchange(partial, {})) {
      int64_t last_parts = std::numeric_limits<int64_t>::max();
      for (const Split& split :
           splits_of(problem.extents[axis], axis == dimension::key ? problem.block_inputs() : 1, tiles)) {
        // A long axis has too many splits to try all, so each has clearly fewer parts than the one before.
        if (split.parts > last_parts - last_parts / 4 && problem.extents[axis] % split.parts != 0) continue;
        blocking.parts.at(axis) = last_parts = split.parts;
        blocking.chunk.at(axis) = std::min(split.shard, problem.extents[axis]);
        partial.emplace_back(blocking, tiles / split.parts);
        if (axis == dimension::query) break;
      }
    }
  }
  std::vector<AttentionBlocking> splits;
  splits.reserve(partial.size());
  for (const auto& entry : partial) splits.push_back(entry.first);
  return splits;
}

/// Halves the chunk of the first of these axes that allows it.
bool halve(AttentionBlocking& blocking, std::initializer_list<size_t> axes, int64_t grain) {
  for (const size_t axis : axes) {
    int64_t& chunk = blocking.chunk.at(axis);
    if (chunk <= grain) continue;
    chunk = round_up(ceil_div(chunk, 2), grain);
    return true;
  }
  return false;
}

}  // namespace

std::vector<AttentionCandidate> attention_candidates(const PlanRequest& request,
                                                     const AttentionProblem& problem) {
  constexpr size_t most_splits = 24;
  const BlockingEstimator estimate(request, problem);
  const auto is_faster = [](const AttentionCandidate& a, const AttentionCandidate& b) {
    return a.cycles < b.cycles;
  };
  std::vector<AttentionCandidate> splits;
  for (const AttentionBlocking& blocking : spatial_splits(problem)) splits.push_back(estimate(blocking));
  std::stable_sort(splits.begin(), splits.end(), is_faster);
  splits.resize(std::min(splits.size(), most_splits));
  std::vector<AttentionCandidate> all;
  for (AttentionCandidate& rows : splits) {
    do {
      AttentionBlocking blocking = rows.blocking;
      do {
        all.push_back(estimate(blocking));
      } while (halve(blocking, {dimension::key}, problem.block_inputs()));
    } while (
        halve(rows.blocking, {dimension::batch, dimension::head, dimension::query, dimension::member}, 1));
  }
  std::stable_sort(all.begin(), all.end(), is_faster);
  // Lowering takes time for each block. Blocks that are far smaller than the tiles can hold are not worth it.
  int64_t fewest_blocks = most_steps;
  for (const AttentionCandidate& candidate : all) {
    if (4 * candidate.budget_bytes <= problem.arch.tiles.sram_bytes()) {
      fewest_blocks = std::min(fewest_blocks, candidate.blocks);
    }
  }
  const int64_t most_blocks = std::clamp<int64_t>(2 * fewest_blocks, 512, most_steps);
  const auto has_too_many = [&](const AttentionCandidate& candidate) {
    return candidate.blocks > most_blocks;
  };
  all.erase(std::remove_if(all.begin() + 1, all.end(), has_too_many), all.end());
  return all;
}

}  // namespace tilesim
