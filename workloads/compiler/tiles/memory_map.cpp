#include "workloads/compiler/tiles/memory_map.hpp"

#include <algorithm>
#include <deque>

#include "workloads/kernels/allocator.hpp"

namespace tilesim {
namespace {

int64_t shard_bytes(const TileGraph& graph, const Draft& draft, ValueId id) {
  const Layout* layout = draft.layouts[id];
  if (layout == nullptr || layout->in_dram || draft.owners[id] != id) return 0;
  return buffer_bytes(layout->elements_per_tile, *graph.graph().stored_type_of(id).format);
}

std::vector<bool> movable_constants(const TileGraph& graph, const Draft& draft) {
  std::vector<bool> is_movable(draft.layouts.size(), true);
  for (const Step& step : draft.steps) {
    const Plan& plan = step.plan->plan;
    for (size_t operand = 0; operand < step.op().operands.size(); ++operand) {
      const ValueId id = step.op().operands[operand];
      if (!graph.graph().is_constant(id)) continue;
      if (plan.reused_operand == operand || !is_only_sent(*plan.kernel, operand)) is_movable[id] = false;
    }
  }
  return is_movable;
}

/// Returns the first of the runs of `width` tiles whose fullest tile is the emptiest.
int64_t emptiest_run(const std::vector<int64_t>& heights, int64_t width) {
  std::pair<int64_t, int64_t> best{std::numeric_limits<int64_t>::max(), 0};
  std::deque<int64_t> descending;  // These tiles of the run are each fuller than all later ones.
  for (int64_t tile = 0; tile < std::ssize(heights); ++tile) {
    while (!descending.empty() && heights[descending.back()] <= heights[tile]) descending.pop_back();
    descending.push_back(tile);
    if (descending.front() + width == tile) descending.pop_front();
    if (tile + 1 >= width) best = std::min(best, {heights[descending.front()], tile + 1 - width});
  }
  return best.second;
}

const Transfer& leading_load(const Step& step, size_t load) {
  return std::get<Transfer>(step.plan->plan.kernel->code[load].operation);
}

/// Lists the arena's buffers: first one for each value, and then for each operator its scratch, followed by
/// the buffers of its leading loads.
class ArenaBuffers {
 public:
  ArenaBuffers(const TileGraph& graph, const Draft& draft)
      : graph_(graph), draft_(draft), buffers_(draft.layouts.size()), prefetches_(draft.steps.size()) {
    for (ValueId id = 0; id < draft.layouts.size(); ++id) {
      if (graph.graph().is_constant(id)) continue;
      buffers_[id] = {shard_bytes(graph, draft, id), graph.use(id).first_time, graph.use(id).last_time};
    }
    for (ValueId id = 0; id < draft.layouts.size(); ++id) {
      int64_t& last_use = buffers_[draft.owners[id]].last_use;
      last_use = std::max(last_use, graph.use(id).last_time);
    }
    for (int64_t time = 0; time < graph.end_time(); ++time) {
      const Kernel& kernel = *draft.steps[time].plan->plan.kernel;
      first_buffers_.push_back(buffers_.size());
      buffers_.push_back({kernel.scratch_bytes - kernel.landing_bytes, time, time});
      for (size_t load = 0; load < kernel.leading_loads; ++load) {
        buffers_.push_back(
            {kernel.scratch[buffer_of(leading_load(draft.steps[time], load)).index].bytes, time, time});
      }
    }
  }

  /// Starts each leading load as early as the room allows. It stays behind the transfers that are needed
  /// sooner.
  void prefetch(int64_t room_bytes) {
    std::vector<int64_t> live_bytes = live_bytes_by_time(buffers_);
    int64_t earliest = 0;
    for (int64_t time = 0; time < graph_.end_time(); ++time) {
      const Step& step = draft_.steps[time];
      if (time > 0 && graph_.nodes()[time - 1].id + 1 < graph_.nodes()[time].id) earliest = time;
      if (graph_.separates_layers() && step.op().hints.starts_layer) earliest = time;
      int64_t own_transfers = dma_count(*step.plan->plan.kernel);
      for (size_t load = 0; load < step.plan->plan.kernel->leading_loads; ++load) {
        Allocation& buffer = buffers_[first_buffers_[time] + 1 + load];
        const ValueId source =
            step.op().operands[leading_load(step, load).descriptor.source_address.base.index];
        const ValueId owner = draft_.owners[source];
        const int64_t stored_time =
            graph_.use(graph_.graph().values[owner].is_state ? source : owner).first_time;
        while (buffer.first_use > std::max(earliest, stored_time + 1) &&
               live_bytes[buffer.first_use - 1] + buffer.bytes <= room_bytes) {
          live_bytes[--buffer.first_use] += buffer.bytes;
        }
        if (buffer.first_use == time) continue;
        earliest = buffer.first_use;
        prefetches_[earliest].push_back({time, load});
        --own_transfers;
      }
      if (own_transfers > 0) earliest = time;
    }
  }

  ArenaMap placed() const {
    const std::vector<int64_t> offsets = assign_addresses(buffers_);
    ArenaMap map{.prefetches = prefetches_, .bytes = top_of(buffers_, offsets)};
    for (const ValueId owner : draft_.owners) map.offsets.push_back(offsets[owner]);
    for (size_t time = 0; time < draft_.steps.size(); ++time) {
      const Kernel& kernel = *draft_.steps[time].plan->plan.kernel;
      std::vector<Address>& scratch =
          map.scratch.emplace_back(scratch_at(kernel, offsets[first_buffers_[time]] - kernel.landing_bytes));
      for (size_t load = 0; load < kernel.leading_loads; ++load) {
        scratch[buffer_of(leading_load(draft_.steps[time], load)).index] =
            offsets[first_buffers_[time] + 1 + load];
      }
    }
    return map;
  }

 private:
  static int64_t dma_count(const Kernel& kernel) {
    return std::count_if(kernel.code.begin(), kernel.code.end(), [](const Instruction& instruction) {
      return as_dma(instruction.operation) != nullptr;
    });
  }

  const TileGraph& graph_;
  const Draft& draft_;
  std::vector<Allocation> buffers_;
  std::vector<size_t> first_buffers_;
  std::vector<std::vector<Prefetch>> prefetches_;
};

}  // namespace

ConstantMap place_constants(const TileGraph& graph, const Draft& draft) {
  const size_t values = draft.layouts.size();
  ConstantMap map{std::vector<int64_t>(values), std::vector<int64_t>(values),
                  movable_constants(graph, draft)};
  // Those that cannot move go first, and then the widest, which leave gaps for the narrower ones.
  std::vector<std::tuple<bool, int64_t, ValueId>> order;
  for (ValueId id = 0; id < values; ++id) {
    if (const Sharing::Place* place = graph.use(id).place) {
      map.addresses[id] = place->address;
    } else if (graph.graph().is_constant(id) && shard_bytes(graph, draft, id) > 0) {
      order.emplace_back(map.is_movable[id], -tile_span_of(*draft.layouts[id]), id);
    }
  }
  std::sort(order.begin(), order.end());
  map.bytes = graph.sharing().placed_bytes;
  std::vector<int64_t> heights(graph.arch().tiles.count, map.bytes);
  for (const auto& [is_movable, negated_width, id] : order) {
    map.first_tiles[id] = is_movable ? emptiest_run(heights, -negated_width) : 0;
    const std::span tiles = std::span(heights).subspan(map.first_tiles[id], -negated_width);
    map.addresses[id] = *std::max_element(tiles.begin(), tiles.end());
    std::fill(tiles.begin(), tiles.end(), map.addresses[id] + shard_bytes(graph, draft, id));
    map.bytes = std::max(map.bytes, tiles.front());
  }
  return map;
}

ArenaMap place_arena(const TileGraph& graph, const Draft& draft, int64_t room_bytes) {
  const ArenaBuffers buffers(graph, draft);
  const bool can_prefetch = std::any_of(draft.steps.begin(), draft.steps.end(), [](const Step& step) {
    return step.plan->plan.kernel->leading_loads > 0;
  });
  ArenaMap plain = buffers.placed();
  if (!can_prefetch || plain.bytes > room_bytes) return plain;
  // The buffers leave gaps, so fewer live bytes than the room may be all that fits.
  for (const int64_t percent : {100, 95, 90, 82, 70, 55}) {
    ArenaBuffers early = buffers;
    early.prefetch(room_bytes * percent / 100);
    if (ArenaMap map = early.placed(); map.bytes <= room_bytes) return map;
  }
  return plain;
}

}  // namespace tilesim
