#include "workloads/drivers/tile/attention/driver.hpp"

#include <algorithm>
#include <map>

#include "workloads/drivers/tile/attention/search.hpp"
#include "workloads/passes/target.hpp"

namespace tilesim {
namespace {

const MatrixMode& attention_mode(const PlanRequest& request) {
  const Factor factor = factors_of(request.graph, request.op).front();
  const MatrixMode* mode = mode_for(request.arch.tiles, factor, factor, *request.op.mapping.partials);
  ensure(mode != nullptr, "an attention that the tiles cannot multiply has been taken apart");
  return *mode;
}

/// Lowers the few blockings that the estimates favour, and compares their actual instructions.
class AttentionPlanner {
 public:
  Outcome operator()(const PlanRequest& request) {
    constexpr int64_t most_lowered_blocks = 64;
    if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
    const AttentionProblem problem(request);
    if (candidates_.empty()) candidates_ = attention_candidates(request, problem);
    std::vector<const Plan*> ranking;
    int64_t blocks = 0;
    int64_t excess_bytes = 0;  // The estimates leave out the staging of operands that arrive transposed.
    OutOfMemory need{std::numeric_limits<int64_t>::max()};
    for (size_t index = 0; index < candidates_.size(); ++index) {
      const AttentionCandidate& candidate = candidates_[index];
      if (ranking.size() > request.rank + 2 ||
          (ranking.size() > request.rank && blocks > most_lowered_blocks)) {
        break;
      }
      int64_t bytes = candidate.budget_bytes +
                      (candidate.budget_bytes > 4 * excess_bytes ? excess_bytes : candidate.budget_bytes / 2);
      if (bytes <= request.budget_bytes) {
        if (!plans_.contains(index)) plans_[index] = lower_attention(request, problem, candidate.blocking);
        blocks += candidate.blocks;
        bytes = budget_taken(request, plans_[index]);
        excess_bytes = std::max(excess_bytes, bytes - candidate.budget_bytes);
        if (bytes <= request.budget_bytes) ranking.push_back(&plans_[index]);
      }
      if (bytes < need.needed_bytes) need = {bytes, {"buffers of a block", bytes}};
    }
    if (ranking.empty()) return need;
    std::stable_sort(ranking.begin(), ranking.end(), [&](const Plan* a, const Plan* b) {
      return priced_cycles(request, *a) < priced_cycles(request, *b);
    });
    return *ranking[std::min(request.rank, ranking.size() - 1)];
  }

 private:
  std::vector<AttentionCandidate> candidates_;
  std::map<size_t, Plan> plans_;
};

}  // namespace

AttentionProblem::AttentionProblem(const PlanRequest& request)
    : Attention(request.graph, request.op),
      arch(request.arch),
      format(*request.graph.type_of(request.op.result()).format),
      products(request.op.as<FusedAttributes>().products),
      cache(request.op.as<FusedAttributes>().cache),
      partials(*request.op.mapping.partials),
      mode(attention_mode(request)),
      extents{batch, kv_heads, group_size, queries, keys_seen_by(queries) - first_key_seen_by(0)} {}

Planner attention_planner() { return AttentionPlanner(); }

}  // namespace tilesim
