#include "workloads/compiler/compiler.hpp"

#include <algorithm>

#include "models/cost/dram_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/kernels/allocator.hpp"
#include "workloads/kernels/view.hpp"

namespace tilesim {
namespace {

constexpr int64_t dram_alignment = 64;

int64_t kv_cache_bytes(const Graph& graph) {
  int64_t bytes = 0;
  for (const Operator& op : graph.operators) {
    if (op.is<UpdateAttributes>() && op.as<UpdateAttributes>().axis) {
      bytes += graph.stored_type_of(op.result()).bytes();
    }
  }
  return bytes;
}

bool are_one_constant(const Value& a, const Value& b) {
  const auto bytes_of = [](const Value& value) {
    return value.data.held() != nullptr ? value.data.held()->bytes : std::vector<std::byte>();
  };
  return a.role == Role::constant && b.role == Role::constant && a.type == b.type &&
         a.log2_scale == b.log2_scale && stored_type(a) == stored_type(b) && bytes_of(a) == bytes_of(b);
}

}  // namespace

Compiler::Compiler(const Graph& graph, PlanCache& cache, const Sharing& sharing)
    : graph_(graph), dram_addresses_(graph.values.size(), -1) {
  lay_out_boundary(sharing);
  check_dram_capacity(cache.arch(), dram_bytes_of(dram_tensors_), kv_cache_bytes(graph));
  partition_ = partition_of(graph, cache, sharing);
  if (partition_.tiles) order_constants(partition_.tiles->draft());
  lay_out_work_area();
  check_dram_capacity(cache.arch(), dram_bytes_of(dram_tensors_), kv_cache_bytes(graph));
  find_twins();
}

Sharing Compiler::sharing_with(const Graph& other, PlanCache& cache) const {
  const std::optional<TileProgram>& tiles = partition_.tiles;
  Sharing sharing{.has_company = true,
                  .placed_bytes = tiles ? tiles->constants().bytes : 0,
                  .dram_bytes = boundary_bytes_};
  for (const ValueId id : graph_.boundary_values()) {
    const auto same = other.ids_by_name.find(graph_.values[id].name);
    if (same == other.ids_by_name.end() || !are_one_constant(graph_.values[id], other.values[same->second])) {
      continue;
    }
    const Layout* held = tiles ? tiles->draft().layouts[id] : nullptr;
    Layout layout = held != nullptr ? *held : row_major_in_dram(graph_.stored_type_of(id).shape);
    // The other program may compute on the constant where it lies, so its layout must name the true tiles.
    if (!layout.in_dram && tiles.value().constants().first_tiles[id] > 0) {
      if (layout.axes.empty()) layout = distribute_row_major({1}, 1);
      for (Span& span : layout.axes.front().spans) span.tile += tiles.value().constants().first_tiles[id];
    }
    sharing.places[same->second] = {cache.own(layout), tiles ? tiles->constants().addresses[id] : 0,
                                    dram_addresses_[id]};
  }
  return sharing;
}

void Compiler::lay_out_boundary(const Sharing& sharing) {
  boundary_bytes_ = sharing.dram_bytes;
  for (const ValueId id : graph_.boundary_values()) {
    const Value& value = graph_.values[id];
    const auto place = sharing.places.find(id);
    dram_addresses_[id] = place != sharing.places.end() ? place->second.dram_address : boundary_bytes_;
    dram_tensors_.push_back({value.name, stored_type(value), dram_addresses_[id]});
    if (place == sharing.places.end()) {
      boundary_bytes_ += round_up(stored_type(value).bytes(), dram_alignment);
    }
  }
  for (const Operator& op : graph_.operators) {
    if (op.is<UpdateAttributes>()) dram_addresses_[op.result()] = dram_addresses_[op.operands.front()];
  }
}

void Compiler::order_constants(const Draft& draft) {
  for (size_t index = 0; const ValueId id : graph_.boundary_values()) {
    DramTensor& tensor = dram_tensors_[index++];
    const Layout* layout = draft.layouts[id];
    if (!graph_.is_constant(id) || layout == nullptr || !layout->in_dram ||
        *layout == row_major_in_dram(tensor.type.shape)) {
      continue;
    }
    const std::vector<size_t> order = local_view(*layout, 0, *tensor.type.format).memory_order();
    tensor.order.assign(order.begin(), order.end());
  }
}

/// The work area holds the results that are in DRAM, and the scratch of the host's and the array's operators.
/// The addresses of the activation buffer come before it.
void Compiler::lay_out_work_area() {
  const ActivationBuffer& activations = partition_.activations;
  for (const auto& [id, offset] : activations.offsets) dram_addresses_[id] = boundary_bytes_ + offset;
  if (activations.bytes > 0) {
    dram_tensors_.push_back(
        {graph_.unused_name("activation buffer"), {&formats::int8, {activations.bytes}}, boundary_bytes_});
  }
  const int64_t start = boundary_bytes_ + activations.bytes;
  const size_t values = graph_.values.size();
  const std::vector<ValueId> owners =
      partition_.tiles ? partition_.tiles->draft().owners : first_axes(values);
  std::vector<Allocation> buffers(values + graph_.operators.size());
  for (int64_t time = 0; time < std::ssize(graph_.operators); ++time) {
    const Operator& op = graph_.operators[time];
    const std::optional<PlannedOperator>& planned = partition_.dram_plans[time];
    for (const ValueId id : op.operands) buffers[owners[id]].last_use = time;
    for (const ValueId id : op.results) {
      const bool is_in_dram = planned || partition_.tiles.value().draft().layouts[id]->in_dram;
      if (!is_in_dram || owners[id] != id || dram_addresses_[id] >= 0) continue;
      buffers[id] = {round_up(graph_.stored_type_of(id).bytes(), dram_alignment), time, time};
    }
    if (planned) {
      buffers[values + time] = {round_up(planned->plan.kernel->scratch_bytes, dram_alignment), time, time};
    }
  }
  const std::vector<int64_t> offsets = assign_addresses(buffers);
  const int64_t bytes = top_of(buffers, offsets);
  for (size_t index = 0; index < buffers.size(); ++index) {
    if (index >= values) scratch_addresses_.push_back(start + offsets[index]);
    if (index < values && buffers[index].bytes > 0) dram_addresses_[index] = start + offsets[index];
  }
  if (bytes > 0) dram_tensors_.push_back({graph_.unused_name("work area"), {&formats::int8, {bytes}}, start});
}

/// On the host and the array no time depends on an address. Each log2 scale must still be checked.
void Compiler::find_twins() {
  std::map<std::pair<const Kernel*, std::pair<int64_t, int64_t>>, OperatorId> firsts;
  dram_twins_ = first_axes(graph_.operators.size());
  for (OperatorId index = 0; index < dram_twins_.size(); ++index) {
    const Operator& op = graph_.operators[index];
    const std::optional<PlannedOperator>& planned = partition_.dram_plans[index];
    if (!planned || op.has(operand_name::log2_scale)) continue;
    dram_twins_[index] =
        firsts.try_emplace({planned->plan.kernel.get(), log2_scales_of(op)}, index).first->second;
  }
}

const Plan& Compiler::plan_of(OperatorId index) const {
  const std::optional<PlannedOperator>& planned = partition_.dram_plans[index];
  return planned ? planned->plan : partition_.tiles.value().step_of(index).plan->plan;
}

Decision Compiler::decision(OperatorId index) const {
  const Plan& plan = plan_of(index);
  Decision decision = partition_.dram_plans[index]
                          ? Decision{.blocks = plan.blocks, .estimated_cycles = plan.estimated_cycles}
                          : partition_.tiles.value().decision(index);
  decision.assignment = partition_.assignments[index];
  const Hints& hints = graph_.operators[index].hints;
  decision.is_pinned = (decision.plan && hints.plan) || (decision.blocks && hints.blocks);
  decision.is_forced_by_habit = plan.is_forced_by_habit;
  return decision;
}

bool Compiler::is_in_sram(ValueId id) const {
  const Layout* layout = partition_.tiles ? partition_.tiles->draft().layouts[id] : nullptr;
  return layout != nullptr && !layout->in_dram;
}

OperatorId Compiler::twin_of(OperatorId index) const {
  return partition_.dram_plans[index] ? dram_twins_[index] : partition_.tiles.value().twin_of(index);
}

Section Compiler::section(size_t index, const RunArguments& run) const {
  const std::optional<TileProgram>& tiles = partition_.tiles;
  if (index == 0) {
    return tiles ? tiles->load_section(dram_addresses_, run.loads_constants) : Section{Section::Kind::load};
  }
  if (index + 1 == section_count()) {
    return tiles ? tiles->store_section(dram_addresses_) : Section{Section::Kind::store};
  }
  return partition_.dram_plans[index - 1]
             ? host_section(index - 1, run.position)
             : tiles.value().operator_section(index - 1, dram_addresses_, run.position);
}

Section Compiler::host_section(size_t index, int64_t position) const {
  const Operator& op = graph_.operators[index];
  const auto& [operands, plan] = partition_.dram_plans[index].value();
  Section section{Section::Kind::host, op.name};
  const auto address_of = [&](ValueId id) { return dram_addresses_[id]; };
  KernelArguments arguments =
      arguments_for(op, operands, address_of, scratch_at(*plan.kernel, scratch_addresses_[index]));
  if (op.is<UpdateAttributes>()) {
    arguments.results.front().offset +=
        bytes_to_position(graph_, op, row_major_in_dram(graph_.stored_type_of(op.result()).shape), position);
  }
  bind_kernel(*plan.kernel, arguments, section.instructions);
  for (const ValueId id : op.results) {
    const TensorType type = graph_.stored_type_of(id);
    if (type.elements() == 0) continue;
    const int64_t bytes = type.format->bytes();
    section.results.push_back(
        {Transfer::Route::from_dram,
         {dram_addresses_[id], 0, bytes, {{bytes, bytes, {{.count = type.elements()}}}}}});
  }
  return section;
}

}  // namespace tilesim
