#include "workloads/compiler/tiles/tile_graph.hpp"

#include <algorithm>

#include "models/cost/dram_cost.hpp"
#include "workloads/drivers/legality.hpp"

namespace tilesim {
namespace {

/// Returns the axis of the input channels, if the value is the weights of a contraction.
std::optional<size_t> summed_axis(const Operator& op, ValueId id, size_t rank) {
  if (!op.is_contraction() || op.operands[1] != id || rank < 2) return std::nullopt;
  if (op.mapping.transformed_filter == id) return rank - 2;
  if (const auto* conv = op.find<ConvAttributes>()) return conv->transposed ? 0 : 1;
  return op.as<MatmulAttributes>().transposes_weights ? rank - 1 : rank - 2;
}

}  // namespace

TileGraph::TileGraph(const Graph& graph, const std::vector<bool>& on_tiles, PlanCache& cache, Sharing sharing,
                     bool fetches_from_tiles)
    : graph_(graph),
      cache_(cache),
      sharing_(std::move(sharing)),
      fetches_from_tiles_(fetches_from_tiles),
      uses_(graph.values.size()),
      even_layouts_(graph.values.size()),
      stored_layouts_(graph.values.size()) {
  for (ValueId id = 0; id < uses_.size(); ++id) uses_[id].origin = id;
  for (OperatorId id = 0; id < on_tiles.size(); ++id) {
    if (on_tiles[id]) add_node(id);
  }
  if (graph.decoder) weigh_language_model();
  count_like_nodes();
  look_past_transposes();
  const std::vector<int64_t> use_counts = graph.use_counts();
  for (ValueId id = 0; id < uses_.size(); ++id) {
    settle_use(id, on_tiles, use_counts[id] > std::ssize(graph.values[id].users));
  }
  measure_crowds();
}

void TileGraph::add_node(OperatorId id) {
  const int64_t time = end_time();
  const Operator& op = graph_.operators[id];
  Node& node = nodes_.emplace_back(Node{id});
  for (Operator& variant : variants_of(graph_, op, Unit::tiles)) {
    for (const ValueId operand : variant.operands) {
      Use& use = uses_[operand];
      if (use.last_time < time) use.read_times.push_back(time);
      use.last_time = time;
      // A constant's layout is needed for as long as any cast of it is.
      if (graph_.is_constant(use.origin) && use.origin != operand) uses_[use.origin].last_time = time;
    }
    const Signature signature = cache_.signature_of(graph_, variant);
    node.variants.push_back({std::move(variant), signature});
  }
  for (const ValueId result : op.results) uses_[result].first_time = uses_[result].last_time = time;
  if (op.is_element_cast()) uses_[op.result()].origin = uses_[op.operands.front()].origin;
}

void TileGraph::weigh_language_model() {
  int64_t bytes = 0;
  for (const ValueId id : graph_.boundary_values()) {
    if (graph_.is_constant(id)) bytes = checked_add(bytes, graph_.stored_type_of(id).bytes());
  }
  layers_ = std::count_if(graph_.operators.begin(), graph_.operators.end(),
                          [](const Operator& op) { return op.hints.starts_layer; });
  times_sram_ = bytes / (arch().tiles.count * arch().tiles.sram_bytes());
}

/// A kernel also depends on its input's layout, which the last contraction before it has chosen.
void TileGraph::count_like_nodes() {
  using Context = std::pair<Signature, std::optional<Signature>>;
  std::vector<std::optional<Signature>> shapers(uses_.size());
  std::vector<Context> contexts;
  std::map<Context, int64_t> counts;
  for (const Node& node : nodes_) {
    const auto& [op, signature] = node.variants.front();
    const std::optional<Signature> before = shapers[op.operands.front()];
    for (const ValueId result : op.results) shapers[result] = op.is_contraction() ? signature : before;
    ++counts[contexts.emplace_back(signature, before)];
  }
  for (size_t time = 0; time < nodes_.size(); ++time) nodes_[time].like_nodes = counts[contexts[time]];
}

void TileGraph::look_past_transposes() {
  constexpr size_t plans = 3;
  constexpr int64_t furthest_reader = 16;
  std::vector<int64_t> chosen_at(uses_.size(), -1);
  std::vector<bool> is_transposed(uses_.size());
  for (int64_t time = 0; time < end_time(); ++time) {
    const Operator& op = graph_.operators[nodes_[time].id];
    const bool passes_layout_on =
        op.is<ReshapeAttributes, TransposeAttributes, ElementwiseAttributes, CastAttributes>();
    const ValueId first = op.operands.front();
    chosen_at[op.result()] = passes_layout_on ? chosen_at[first] : time;
    is_transposed[op.result()] = op.is<TransposeAttributes>() || (passes_layout_on && is_transposed[first]);
    for (const ValueId id : op.operands) {
      if (passes_layout_on || !is_transposed[id] ||
          chosen_at[id] < std::max<int64_t>(time - furthest_reader, 0)) {
        continue;
      }
      nodes_[chosen_at[id]].plans_offered = plans;
      for (int64_t between = chosen_at[id]; between < time; ++between) nodes_[between].plans_followed = plans;
    }
  }
}

void TileGraph::settle_use(ValueId id, const std::vector<bool>& on_tiles, bool is_output) {
  const Value& value = graph_.values[id];
  Use& use = uses_[id];
  use.memory = value.memory;
  if (value.filter_of) use.memory = graph_.values[graph_.operators[*value.filter_of].operands[1]].memory;
  if (!use.memory && value.role == Role::constant && !value.is_state) use.memory = graph_.constants_memory;
  // Scalars steer the run, and take next to no room.
  if (!use.memory && !value.producer && value.type.shape.empty()) use.memory = Memory::sram;
  if (!use.memory && value.role == Role::constant && streams_every_constant()) use.memory = Memory::dram;
  if (const auto place = sharing_.places.find(id); place != sharing_.places.end()) {
    use.place = &place->second;
    use.memory = use.place->layout->in_dram ? Memory::dram : Memory::sram;
  }

  const auto is_off_tiles = [&](OperatorId op) { return !on_tiles[op]; };
  const bool is_shared = (value.producer && is_off_tiles(*value.producer)) ||
                         std::any_of(value.users.begin(), value.users.end(), is_off_tiles);
  use.is_seen_outside = is_shared || is_output;
  // An input or a constant has a copy in DRAM anyway, but a result has only one place.
  if (!value.producer) return;
  if (is_shared) use.memory = Memory::dram;
  if (is_output && !is_shared) use.last_time = end_time();
}

void TileGraph::measure_crowds() {
  const auto may_take_room = [&](ValueId id) {
    return !graph_.is_constant(id) && uses_[id].last_time >= 0 && uses_[id].memory != Memory::dram;
  };
  std::vector<Allocation> shards;
  for (ValueId id = 0; id < uses_.size(); ++id) {
    if (may_take_room(id)) {
      shards.push_back({even_shard_bytes(id), uses_[id].first_time, uses_[id].last_time});
    }
  }
  const std::vector<int64_t> live_bytes = live_bytes_by_time(shards);
  for (ValueId id = 0; id < uses_.size(); ++id) {
    Use& use = uses_[id];
    if (!may_take_room(id)) continue;
    use.crowd_bytes = *std::max_element(live_bytes.begin() + std::max<int64_t>(use.first_time, 0),
                                        live_bytes.begin() + use.last_time + 1);
  }
}

int64_t TileGraph::even_shard_bytes(ValueId id) const {
  const TensorType type = graph_.stored_type_of(id);
  return buffer_bytes(ceil_div(type.elements(), arch().tiles.count), *type.format);
}

const Layout* TileGraph::even_layout(ValueId id) const {
  const TensorType type = graph_.stored_type_of(id);
  const int64_t tiles = arch().tiles.count;
  if (even_layouts_[id] == nullptr) {
    even_layouts_[id] = cache_.own(
        distribute_row_major(type.shape, graph_.is_constant(id) ? tiles_for_constant(type, tiles) : tiles));
  }
  return even_layouts_[id];
}

const Layout* TileGraph::stored_layout(ValueId id) const {
  if (stored_layouts_[id] != nullptr) return stored_layouts_[id];
  const Shape shape = graph_.stored_type_of(id).shape;
  std::vector<size_t> order = first_axes(shape.size());
  const std::vector<Variant>& first_reader = nodes_[uses_[id].read_times.front()].variants;
  const auto* update =
      graph_.values[id].is_state ? first_reader.front().op.find<UpdateAttributes>() : nullptr;
  if (update != nullptr && update->axis) {
    // The entries of each head lie together, so that an attention reads them in long runs.
    std::rotate(order.begin() + *update->axis, order.begin() + *update->axis + 1, order.end() - 1);
  } else if (graph_.is_constant(id) && !uses_[id].is_seen_outside &&
             !(sharing_.has_company && arch().has_array)) {
    for (const Variant& variant : first_reader) {
      const std::optional<size_t> axis = graph_.values[id].storage
                                             ? graph_.values[id].blocks.axis
                                             : summed_axis(variant.op, id, shape.size());
      if (!axis) continue;
      std::rotate(order.begin() + *axis, order.begin() + *axis + 1, order.end());
      break;
    }
  }
  return stored_layouts_[id] = cache_.own(dram_layout(shape, order));
}

int64_t TileGraph::read_cycles_of(int64_t bytes) const {
  const DramTraffic traffic{.read_bytes = bytes, .runs = 1};
  return arrival_cycles(arch(), traffic, tiles_link_time(arch(), traffic));
}

}  // namespace tilesim
