#include "workloads/drivers/array/blocking.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "models/cost/array_cost.hpp"
#include "models/cost/job_cost.hpp"

namespace tilesim {
namespace {

constexpr size_t blockings_to_simulate = 32;

bool fits_banks(const ArrayConfig& array, const ArrayJob& job) {
  return std::all_of(array_operands.begin(), array_operands.end(), [&](ArrayOperand operand) {
    return bank_bytes_needed(job, operand) <= bank_bytes(array, operand);
  });
}

/// Returns how often the job goes through its pixels, filters and terms.
double rounds_of(const ArrayJob& job) { return real(ceil_div(job.work.groups, job.blocking.groups)); }

/// Returns block sizes that split the extent evenly, from `largest` down, each about an eighth below the
/// last. They are multiples of the first grain, and sizes below that grain are multiples of the next.
std::vector<int64_t> sizes_of(int64_t extent, std::initializer_list<int64_t> grains, int64_t largest) {
  std::vector<int64_t> sizes;
  if (largest >= extent) sizes.push_back(extent);
  int64_t limit = std::min(largest, extent - 1);
  for (const int64_t grain : grains) {
    while (limit >= grain) {
      sizes.push_back(round_up(ceil_div(extent, ceil_div(extent, limit / grain * grain)), grain));
      limit = sizes.back() * 7 / 8;
    }
  }
  return sizes;
}

/// Estimates the job's cycles in closed form, as if every block were like one in the middle.
double estimated_cycles(const Architecture& arch, const ArrayJob& job, double busy_cycles) {
  const Convolve& work = job.work;
  const Blocking& size = job.blocking;
  const int64_t m_blocks = ceil_div(work.m(), size.m);
  const double n_blocks = real(ceil_div(work.n, size.n));
  const double k_blocks = real(ceil_div(work.k(), size.k));
  const double results = real(m_blocks) * n_blocks;
  const double steps = results * k_blocks;
  const bool keeps_input = k_blocks == 1 && (!size.n_outermost || m_blocks == 1);
  const bool keeps_filter = k_blocks == 1 && (size.n_outermost || n_blocks == 1);
  const Block block{{0, size.groups}, {(m_blocks - 1) / 2 * size.m, size.m}, {0, size.n}, {0, size.k}};
  const auto cycles = [&](ArrayOperand operand) {
    return real(burst_cycles(arch, burst_of(arch.array, job, block, operand)));
  };
  double storing =
      std::max(cycles(ArrayOperand::result), real(stage_cycles(arch.array, job, block.results())));
  for (size_t index = 0; index < job.stage_operand_count(); ++index) storing += cycles(stage_operand(index));
  // Each pair is a burst's number of phases and its cycles. Rarer bursts coincide with more frequent ones.
  std::array<std::pair<double, double>, 3> bursts{
      {{keeps_input ? real(m_blocks) : steps, cycles(ArrayOperand::input)},
       {keeps_filter ? n_blocks : steps, cycles(ArrayOperand::filter)},
       {results, storing}}};
  const double latency = real(arch.dram_latency_cycles());
  double moving = latency + bursts[0].second + bursts[1].second + bursts[2].second;
  const double ends = moving;
  std::sort(bursts.begin(), bursts.end());
  double total = steps * real(arch.array.step_cycles);
  double counted = 0;
  for (const auto& [phases, length] : bursts) {
    total += (phases - counted) * std::max(busy_cycles / steps, moving);
    counted = phases;
    moving -= length;
  }
  // No compute overlaps the first loads and the last store, and the first and last phases move less data.
  return std::max(rounds_of(job) * busy_cycles + ends,
                  rounds_of(job) * total + std::min(ends, busy_cycles / steps));
}

/// Returns the array's compute cycles for one round.
double busy_cycles(const ArrayConfig& array, const ArrayJob& job) {
  const Convolve& work = job.work;
  const Blocking& size = job.blocking;
  const auto parts = [](int64_t extent, int64_t part) {
    return std::array<std::pair<int64_t, int64_t>, 2>{
        {{extent / part, part}, {extent % part > 0 ? 1 : 0, extent % part}}};
  };
  double cycles = 0;
  for (const auto& [m_blocks, pixels] : parts(work.m(), size.m)) {
    for (const auto& [n_blocks, n] : parts(work.n, size.n)) {
      for (const auto& [k_blocks, k] : parts(work.k(), size.k)) {
        const double blocks = real(m_blocks) * real(n_blocks) * real(k_blocks);
        if (blocks > 0) cycles += blocks * real(folds_of(array, job, pixels, n, k).cycles);
      }
    }
  }
  return cycles;
}

/// Counts a sum, and the stage's operands that have an entry for each result.
int64_t bytes_for_each_result(const ArrayJob& job) {
  int64_t bytes = sum_bytes;
  for (size_t index = 0; index < job.stage_operand_count(); ++index) {
    const auto& [format, at] = job.tensor(stage_operand(index));
    bytes += (at.strides[2] != 0 || job.work.n == 1) && at.strides[3] != 0 ? format->bytes() : 0;
  }
  return bytes;
}

/// Without products nothing is reused, so the largest blocks are best, with whole rows if they fit.
std::optional<Blocking> streaming_blocks(const ArrayConfig& array, ArrayJob job) {
  Blocking& size = job.blocking = {};
  const int64_t room = bank_bytes(array, ArrayOperand::result) / bytes_for_each_result(job);
  for (const int64_t pixels : sizes_of(job.work.m(), {array.bus_bytes, 1}, room)) {
    size.m = pixels;
    for (const int64_t rows : sizes_of(job.work.n, {1}, room / pixels)) {
      size.n = rows;
      if (fits_banks(array, job)) return size;
    }
  }
  return std::nullopt;
}

std::optional<Blocking> pinned_blocks(const ArrayConfig& array, ArrayJob job, const BlockChoice& pinned) {
  const Convolve& work = job.work;
  job.blocking = {std::min(pinned.sizes[0], work.m()), std::min(pinned.sizes[1], work.n),
                  std::min(round_up(pinned.sizes[2], terms_grain(work)), work.k()), pinned.n_outermost,
                  job.blocking.groups};
  return fits_banks(array, job) ? std::optional(job.blocking) : std::nullopt;
}

class BlockSearch {
 public:
  BlockSearch(const Architecture& arch, ArrayJob job) : arch_(arch), job_(std::move(job)) {}

  std::optional<Blocking> run() {
    try_sizes(fold_size(arch_.array, job_.work));
    if (shortlist_.empty()) return std::nullopt;
    int64_t steps_to_walk = 1 << 17;
    std::pair best{std::numeric_limits<int64_t>::max(), shortlist_.front().second};
    for (const auto& candidate : shortlist_) {
      job_.blocking = candidate.second;
      steps_to_walk -= step_count(job_);
      if (steps_to_walk < 0) break;
      if (const int64_t cycles = job_cycles(arch_, job_); cycles < best.first) best = {cycles, job_.blocking};
    }
    return best.second;
  }

 private:
  /// Returns how many elements the bank holds for each group, if it holds no tables.
  int64_t room_for(ArrayOperand operand, int64_t element_bits) const {
    return 8 * bank_bytes(arch_.array, operand) / element_bits / job_.blocking.groups;
  }

  void try_sizes(const Blocking& grain) {
    const Convolve& work = job_.work;
    const int64_t sums = room_for(ArrayOperand::result, 8 * bytes_for_each_result(job_));
    for (const int64_t pixels : sizes_of(work.m(), {grain.m, 1}, sums)) {
      // Stop once compute alone is too slow, because smaller blocks only refill the array more often.
      job_.blocking = {pixels, work.n, work.k(), false, job_.blocking.groups};
      if (rounds_of(job_) * busy_cycles(arch_.array, job_) > 2 * cycles_to_beat()) return;
      const int64_t channels =
          room_for(ArrayOperand::input, code_bits(*work.input.format, work.input_encoding)) /
          std::max<int64_t>(most_input_pixels(work, pixels), 1);
      for (const int64_t n : sizes_of(work.n, {grain.n, 1}, sums / pixels)) {
        job_.blocking.n = n;
        try_k(grain.k, channels);
      }
    }
  }

  void try_k(int64_t grain, int64_t most_channels) {
    const Convolve& work = job_.work;
    const int64_t largest =
        std::min(room_for(ArrayOperand::filter, code_bits(*work.filter.format, work.filter_encoding)) /
                     job_.blocking.n,
                 std::min(most_channels, work.channels) * work.taps());
    const bool is_plain = !work.is_encoded() && !job_.stage && job_.blocking.groups == 1;
    int64_t limit = largest;
    // A MAC record's groups must not depend on the blocks.
    const bool has_groups = arch_.array.mac.find_record(*work.input.format, *work.filter.format) != nullptr &&
                            !promotes_in_runs(work);
    const int64_t least = std::lcm(terms_grain(work), has_groups ? arch_.array.rows : 1);
    // If K is not cut into folds, blocks of whole channels avoid fetching a channel twice.
    const int64_t whole_channels = std::lcm(least, work.taps());
    for (const int64_t k :
         sizes_of(work.k(), {grain > 1 ? std::lcm(least, grain) : whole_channels, whole_channels, least},
                  largest)) {
      if (k > limit || most_input_channels(work, k) > most_channels) continue;
      job_.blocking.k = k;
      if (!is_plain && !fits_banks(arch_.array, job_)) continue;
      if (!add_candidate()) return;
      limit = k * 3 / 4;
    }
  }

  /// Returns false if compute cycles alone rule out this block size, and therefore all smaller ones.
  bool add_candidate() {
    const double busy = busy_cycles(arch_.array, job_);
    if (rounds_of(job_) * busy > cycles_to_beat()) return false;
    const bool order_matters =
        job_.blocking.k == job_.work.k() && job_.blocking.m < job_.work.m() && job_.blocking.n < job_.work.n;
    for (const bool n_outermost : {false, true}) {
      if (n_outermost && !order_matters) break;
      job_.blocking.n_outermost = n_outermost;
      const double cycles = estimated_cycles(arch_, job_, busy);
      const auto place = std::partition_point(shortlist_.begin(), shortlist_.end(),
                                              [&](const auto& other) { return other.first <= cycles; });
      shortlist_.insert(place, {cycles, job_.blocking});
      if (shortlist_.size() > blockings_to_simulate) shortlist_.pop_back();
    }
    return true;
  }

  double cycles_to_beat() const {
    return shortlist_.size() < blockings_to_simulate ? std::numeric_limits<double>::infinity()
                                                     : shortlist_.back().first;
  }

  const Architecture& arch_;
  ArrayJob job_;
  std::vector<std::pair<double, Blocking>> shortlist_;  ///< The fastest blocking comes first.
};

}  // namespace

std::optional<TimedBlocking> choose_blocking(const Architecture& arch, ArrayJob job,
                                             const std::optional<BlockChoice>& pinned) {
  std::optional<TimedBlocking> best;
  const auto consider = [&](const std::optional<Blocking>& found) {
    if (!found) return;
    job.blocking = *found;
    const int64_t cycles = job_cycles(arch, job);
    if (!best || cycles < best->job_cycles) best = {*found, cycles};
  };
  if (!job.multiplies()) {
    consider(streaming_blocks(arch.array, job));
    return best;
  }
  // More groups fill more columns, and leave less of the banks to each.
  for (int64_t groups = most_groups_in_fold(arch.array, job.work); groups > 0; groups /= 2) {
    job.blocking.groups = ceil_div(job.work.groups, ceil_div(job.work.groups, groups));
    consider(pinned ? pinned_blocks(arch.array, job, *pinned) : BlockSearch(arch, job).run());
  }
  return best;
}

}  // namespace tilesim
