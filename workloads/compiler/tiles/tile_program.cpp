#include "workloads/compiler/tiles/tile_program.hpp"

#include <algorithm>
#include <numeric>

#include "isa/loops.hpp"
#include "models/cost/section_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

bool is_log2_scale(const Graph& graph, ValueId id) {
  const std::vector<OperatorId>& users = graph.values[id].users;
  return std::any_of(users.begin(), users.end(), [&](OperatorId user) {
    return graph.operators[user].has(operand_name::log2_scale) &&
           graph.operators[user].operand(operand_name::log2_scale) == id;
  });
}

/// Inserts loads right after the last one that the code runs, or else at its start.
void insert_after_loads(std::vector<Instruction>& code, std::vector<Instruction> loads) {
  size_t position = 0;
  for (const auto& [index, iteration] : execution_order(code)) {
    const Transfer* transfer = as_dma(code[index].operation);
    if (transfer == nullptr || !transfer->is_in_dram(Side::source)) continue;
    position = index + 1;
    for (Instruction& load : loads) load.loops = only_in(iteration);
  }
  code.insert(code.begin() + position, loads.begin(), loads.end());
}

}  // namespace

TileProgram::TileProgram(std::shared_ptr<const TileGraph> graph, Draft draft)
    : graph_(std::move(graph)),
      draft_(std::move(draft)),
      constants_(place_constants(*graph_, draft_)),
      prefetched_(draft_.steps.size()) {
  cost_each_alone();
  arena_ = place_arena(*graph_, draft_, 0);
  arena_bytes_ = arena_.bytes;
  if (graph_->arch().tiles.dma_engines == 0) {
    twins_ = first_axes(draft_.steps.size());
    return;
  }
  // A program that overflows is costed with the prefetches that its arena has room for, to compare like with
  // like.
  if (graph_->arch().tiles.prefetches()) {
    arena_ = place_arena(
        *graph_, draft_,
        std::max(arena_bytes_, graph_->sharing().reserved_bytes) + std::max<int64_t>(spare_bytes(), 0));
  }
  for (const std::vector<Prefetch>& started : arena_.prefetches) {
    for (const Prefetch& prefetch : started) prefetched_[prefetch.time].push_back(prefetch.load);
  }
  find_twins();
  cost_with_prefetches();
}

int64_t TileProgram::spare_bytes() const {
  const TileConfig& tiles = graph_->arch().tiles;
  return tiles.sram_bytes() - tiles.runtime_bytes - code_bytes_ - constants_.bytes -
         std::max(arena_bytes_, graph_->sharing().reserved_bytes);
}

int64_t TileProgram::estimated_cycles() const {
  return std::accumulate(cycles_.begin(), cycles_.end(), int64_t{0}, add_cycles);
}

size_t TileProgram::time_of(OperatorId id) const {
  const std::vector<TileGraph::Node>& nodes = graph_->nodes();
  return std::partition_point(nodes.begin(), nodes.end(), [&](const auto& node) { return node.id < id; }) -
         nodes.begin();
}

int64_t TileProgram::address_of(ValueId id, const std::vector<int64_t>& dram_addresses) const {
  const ValueId owner = draft_.owners[id];
  if (draft_.layouts[id]->in_dram) return dram_addresses[owner];
  return graph_->graph().is_constant(owner) ? constants_.addresses[owner]
                                            : constants_.bytes + arena_.offsets[id];
}

std::vector<int64_t> TileProgram::first_tiles_of(const Step& step) const {
  std::vector<int64_t> first_tiles;
  for (const ValueId id : step.op().operands) first_tiles.push_back(constants_.first_tiles[id]);
  return first_tiles;
}

/// A product's kernel can be told the format of its result, so a cast that follows it needs no launch.
bool TileProgram::shares_launch(size_t time) const {
  if (time == 0 || graph_->arch().tiles.operator_launch_cycles == 0) return false;
  const Step& step = draft_.steps[time];
  const Operator& before = draft_.steps[time - 1].op();
  return step.op().is<CastAttributes>() && !step.plan->plan.kernel->code.empty() && before.is_contraction() &&
         step.op().operands.front() == before.result();
}

/// Operators with the same kernel share its code, as the machine's CodeStore has it.
void TileProgram::cost_each_alone() {
  const Architecture& arch = graph_->arch();
  std::map<const Kernel*, std::vector<int64_t>> code_by_kernel;
  for (const Step& step : draft_.steps) {
    const SectionCost& cost = graph_->cache().cost_from(*step.plan, first_tiles_of(step));
    cycles_.push_back(cost.estimated_cycles -
                      (shares_launch(cycles_.size()) ? arch.tiles.operator_launch_cycles : 0));
    std::vector<int64_t>& bytes =
        code_by_kernel.try_emplace(step.plan->plan.kernel.get(), arch.tiles.count).first->second;
    std::transform(bytes.begin(), bytes.end(), cost.code_bytes.begin(), bytes.begin(),
                   [](int64_t a, int64_t b) { return std::max(a, b); });
  }
  std::vector<int64_t> total(arch.tiles.count);
  for (const auto& [kernel, bytes] : code_by_kernel) {
    std::transform(bytes.begin(), bytes.end(), total.begin(), total.begin(), std::plus());
  }
  code_bytes_ = *std::max_element(total.begin(), total.end());
}

/// Compares stretches of operators, at whose ends no transfer is in flight. No time depends on an address in
/// DRAM.
void TileProgram::find_twins() {
  const std::vector<int64_t> any_addresses(draft_.layouts.size());
  std::map<std::pair<std::vector<const TilePlan*>, Shape>, size_t> starts;
  decltype(starts)::key_type stretch;
  auto& [plans, numbers] = stretch;
  for (size_t time = 0, last_needed = 0; time < draft_.steps.size(); ++time) {
    const KernelArguments arguments = arguments_at(time, any_addresses);
    plans.push_back(draft_.steps[time].plan);
    for (const auto* addresses : {&arguments.operands, &arguments.results, &arguments.scratch}) {
      for (const Address& address : *addresses) numbers.push_back(address.offset);
    }
    numbers.insert(numbers.end(), arguments.first_tiles.begin(), arguments.first_tiles.end());
    numbers.insert(numbers.end(), {arguments.log2_scales.value().first, arguments.log2_scales.value().second,
                                   shares_launch(time) ? 1 : 0, std::ssize(arena_.prefetches[time])});
    for (const Prefetch& prefetch : arena_.prefetches[time]) {
      numbers.insert(numbers.end(),
                     {prefetch.time - static_cast<int64_t>(time), static_cast<int64_t>(prefetch.load)});
      last_needed = std::max<size_t>(last_needed, prefetch.time);
    }
    if (last_needed > time) continue;
    size_t twin = starts.try_emplace(std::exchange(stretch, {}), twins_.size()).first->second;
    while (twins_.size() <= time) twins_.push_back(twin++);
  }
}

void TileProgram::cost_with_prefetches() {
  const std::vector<int64_t> any_addresses(draft_.layouts.size());
  SectionCoster coster(graph_->arch());
  for (size_t time = 0; time < cycles_.size(); ++time) {
    const bool is_alone = arena_.prefetches[time].empty() && prefetched_[time].empty();
    if (twins_[time] != time) {
      cycles_[time] = cycles_[twins_[time]];
    } else if (!is_alone || !coster.is_idle()) {
      cycles_[time] = coster.add(code_at(time, any_addresses), shares_launch(time)).estimated_cycles;
    }
  }
}

Decision TileProgram::decision(OperatorId id) const {
  const Step& step = step_of(id);
  Decision decision{.plan = step.plan->plan.choice, .estimated_cycles = cycles_[time_of(id)]};
  // A view moves nothing.
  if (step.plan->plan.kernel->code.empty()) return decision;
  decision.division = step.plan->plan.division;
  for (const std::vector<ValueId>* ids : {&step.op().operands, &step.op().results}) {
    for (const ValueId value : *ids) {
      if (!draft_.layouts[value]->in_dram) continue;
      const bool is_constant = graph_->graph().is_constant(draft_.owners[value]);
      add_once(is_constant ? decision.streamed : decision.spilled, graph_->graph().values[value].name);
    }
  }
  return decision;
}

KernelArguments TileProgram::arguments_at(size_t time, const std::vector<int64_t>& dram_addresses,
                                          int64_t position) const {
  const Step& step = draft_.steps[time];
  KernelArguments arguments = arguments_for(
      step.op(), step.op().operands, [&](ValueId id) { return address_of(id, dram_addresses); },
      arena_.scratch[time]);
  for (Address& address : arguments.scratch) address.offset += constants_.bytes;
  arguments.first_tiles = first_tiles_of(step);
  arguments.results.front().offset +=
      bytes_to_position(graph_->graph(), step.op(), step.plan->plan.result, position);
  return arguments;
}

std::vector<Instruction> TileProgram::code_at(size_t time, const std::vector<int64_t>& dram_addresses,
                                              int64_t position) const {
  const auto bound_code = [&](size_t own_time) {
    std::vector<Instruction> code;
    bind_kernel(*draft_.steps[own_time].plan->plan.kernel, arguments_at(own_time, dram_addresses, position),
                code);
    return code;
  };
  std::vector<Instruction> code = bound_code(time);
  std::for_each(prefetched_[time].rbegin(), prefetched_[time].rend(),
                [&](size_t load) { code.erase(code.begin() + load); });
  std::vector<Instruction> loads;
  for (const Prefetch& prefetch : arena_.prefetches[time]) {
    loads.push_back(bound_code(prefetch.time)[prefetch.load]);
  }
  if (!loads.empty()) insert_after_loads(code, std::move(loads));
  return code;
}

Section TileProgram::operator_section(OperatorId id, const std::vector<int64_t>& dram_addresses,
                                      int64_t position) const {
  const Operator& op = step_of(id).op();
  Section section{Section::Kind::op, op.name, code_at(time_of(id), dram_addresses, position)};
  section.shares_launch = shares_launch(time_of(id));
  for (const ValueId result : op.results) {
    const Layout& layout = *draft_.layouts[result];
    section.results.push_back(transfer_of(layout, address_of(result, dram_addresses),
                                          distribute_row_major(extents_of(layout), 1), 0,
                                          graph_->graph().stored_type_of(result).format->bytes()));
  }
  return section;
}

Section TileProgram::load_section(const std::vector<int64_t>& dram_addresses, bool loads_constants) const {
  const Graph& graph = graph_->graph();
  KernelBuilder code(graph_->arch().tiles.count);
  std::vector<Transfer> loads;
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    const Layout* layout = draft_.layouts[id];
    if (graph.values[id].role == Role::result || layout == nullptr || layout->in_dram) continue;
    if (graph.is_constant(id) && (!loads_constants || graph_->use(id).place != nullptr)) continue;
    const int64_t bytes = graph.stored_type_of(id).format->bytes();
    const int64_t address = address_of(id, dram_addresses);
    if (layout->zero_padded || graph.values[id].is_state) {
      code.run(Fill{bytes, {layout->elements_per_tile}, {address, {bytes}}}, tiles_of(*layout));
    }
    if (graph.values[id].is_state) continue;
    Transfer& load = loads.emplace_back(
        transfer_of(row_major_in_dram(extents_of(*layout)), dram_addresses[id], *layout, address, bytes));
    shift_tiles(load.descriptor, Side::destination, constants_.first_tiles[id]);
    load.is_control = is_log2_scale(graph, id);
  }
  for (Transfer& load : loads) code.send(std::move(load));
  return {Section::Kind::load, "", std::move(code).finish().code};
}

Section TileProgram::store_section(const std::vector<int64_t>& dram_addresses) const {
  const Graph& graph = graph_->graph();
  Section section{Section::Kind::store};
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    const Layout* layout = draft_.layouts[id];
    if (!graph.values[id].producer || !graph_->use(id).is_seen_outside || layout == nullptr ||
        layout->in_dram) {
      continue;
    }
    if (section.instructions.empty()) {
      section.instructions.push_back({Sync(), all_tiles(graph_->arch().tiles.count)});
    }
    section.instructions.push_back(
        {transfer_of(*layout, address_of(id, dram_addresses), row_major_in_dram(extents_of(*layout)),
                     dram_addresses[id], graph.stored_type_of(id).format->bytes())});
  }
  return section;
}

}  // namespace tilesim
