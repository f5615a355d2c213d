#include "workloads/drivers/tile/winograd/driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/problem.hpp"
#include "workloads/drivers/tile/winograd/lowering.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

/// The number of steps is limited because their code is fully unrolled.
constexpr int64_t most_patch_steps = 1024;

int64_t step_count(const PatchSteps& patches, const PatchSteps& chunk) {
  int64_t steps = 1;
  for (size_t axis = 0; axis < chunk.size(); ++axis) steps *= ceil_div(patches.at(axis), chunk.at(axis));
  return steps;
}

/// Returns ever smaller chunks. It cuts the images first, which share no inputs, then rows, then columns.
std::vector<PatchSteps> chunks_to_try(const PatchSteps& patches) {
  std::vector<PatchSteps> chunks{patches};
  for (size_t axis = 0; axis < patches.size(); ++axis) {
    for (int64_t steps = 2; chunks.back().at(axis) > 1; steps += std::max<int64_t>(steps / 3, 1)) {
      PatchSteps chunk = chunks.back();
      chunk.at(axis) = ceil_div(patches.at(axis), steps);
      if (step_count(patches, chunk) > most_patch_steps) return chunks;
      if (chunk != chunks.back()) chunks.push_back(chunk);
    }
  }
  return chunks;
}

/// Returns the bytes per tile of the result, the filter and one step's patches and products, sharded evenly.
int64_t least_bytes(const PlanRequest& request, const PatchSteps& chunk) {
  const Graph& graph = request.graph;
  const TensorType filter = transformed_filter_type(graph, request.op);
  const double patch_bytes =
      real(filter.shape[0] * filter.shape[1]) *
      real(filter.shape[2] * filter.format->bytes() + filter.shape[3] * request.op.mapping.partials->bytes());
  const double bytes = real(checked_product(chunk)) * patch_bytes +
                       real(filter.bytes() + graph.type_of(request.op.result()).bytes());
  return static_cast<int64_t>(bytes / real(request.arch.tiles.count));
}

PatchSteps pinned_chunk(const Operator& op, const PatchSteps& patches, const PatchSteps& steps) {
  PatchSteps chunk{};
  for (size_t axis = 0; axis < chunk.size(); ++axis) {
    chunk.at(axis) = ceil_div(patches.at(axis), steps.at(axis));
  }
  if (step_count(patches, chunk) > most_patch_steps) {
    op.refuse(fmt::format("the plan has more than {} patch steps", most_patch_steps));
  }
  return chunk;
}

/// More steps add overhead but leave the products more memory, so they are tried until they stop helping.
Outcome best_of(const PlanRequest& request, const std::vector<PatchSteps>& chunks) {
  std::optional<Plan> fastest;
  std::optional<OutOfMemory> smallest;
  for (const PatchSteps& chunk : chunks) {
    if (least_bytes(request, chunk) > request.budget_bytes) continue;
    Outcome outcome = lower_winograd(request, chunk);
    auto* plan = std::get_if<Plan>(&outcome);
    if (fastest && (plan == nullptr || plan->estimated_cycles >= fastest->estimated_cycles)) break;
    if (plan != nullptr) {
      fastest = std::move(*plan);
    } else if (!smallest || std::get<OutOfMemory>(outcome).needed_bytes < smallest->needed_bytes) {
      smallest = std::get<OutOfMemory>(outcome);
    } else if (std::get<OutOfMemory>(outcome).needed_bytes > smallest->needed_bytes * 3 / 2) {
      break;  // The code grows faster than the buffers shrink.
    }
  }
  if (fastest) return std::move(*fastest);
  return smallest.value_or(
      OutOfMemory{.needed_bytes = least_bytes(request, chunks.back()), .is_lower_bound = true});
}

}  // namespace

Outcome plan_winograd(const PlanRequest& request) {
  // This call only rejects an unsupported bias, which must be reported before any lack of memory.
  if (request.op.has(operand_name::bias)) bias_format(request);
  if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
  const PatchSteps patches = patch_counts(request.graph, request.op);
  const std::optional<PlanChoice>& pinned = request.op.hints.plan;
  if (!pinned) return best_of(request, chunks_to_try(patches));
  return best_of(request,
                 {pinned_chunk(request.op, patches, pinned->patch_steps.value_or(PatchSteps{1, 1, 1}))});
}

}  // namespace tilesim
