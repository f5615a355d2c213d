#include "workloads/compiler/tile_program.hpp"

#include <algorithm>

#include "models/cost/section_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/kernels/redistribute.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

bool is_log2_scale(const Graph& graph, ValueId id) {
  const std::vector<OperatorId>& users = graph.values[id].users;
  return std::any_of(users.begin(), users.end(), [&](OperatorId user) {
    return graph.operators[user].has(operand_name::log2_scale) && graph.operators[user].operands.back() == id;
  });
}

}  // namespace

TileProgram::TileProgram(const Graph& graph, const Architecture& arch, PlanCache& cache,
                         const std::vector<bool>& on_tiles, std::vector<int64_t> dram_addresses,
                         std::vector<bool> streamed)
    : arch_(arch), dram_addresses_(std::move(dram_addresses)), streamed_(std::move(streamed)) {
  extract(graph, on_tiles);
  const std::vector<bool> in_dram = mark_streamed();
  plan_ = plan_sram(graph_, arch, cache, in_dram,
                    [this](const SramPlan& plan) { return transfer_code_bytes(plan); });
  loads_ = loads_of(plan_);
  for (ValueId id = 0; id < in_dram.size(); ++id) {
    if (in_dram[id]) plan_.addresses[id] = dram_addresses_[id];
  }
}

int64_t TileProgram::estimated_cycles() const {
  int64_t cycles = section_cost(arch_, cross_device_copies(plan_)).estimated_cycles;
  for (const PlannedOperator& planned : plan_.operators) {
    cycles = checked_add(cycles, planned.plan.estimated_cycles);
  }
  return cycles;
}

Names TileProgram::streamed_by(size_t operator_index) const {
  Names names;
  for (const ValueId id : plan_.operators[positions_[operator_index]].operands) {
    if (streamed_[id]) names.push_back(graph_.values[id].name);
  }
  return names;
}

/// Returns the streamed constants that only the direct algorithm reads, which fetches its operands from DRAM
/// piece by piece. Any other streamed constant is loaded whole, like another unit's result.
std::vector<bool> TileProgram::mark_streamed() {
  std::vector<bool> in_dram = streamed_;
  for (const Operator& op : graph_.operators) {
    const bool is_direct = op.is_contraction() && !may_use_winograd(graph_, op);
    const std::vector<ValueId>& operands = op.operands;
    for (size_t index = 0; index < operands.size(); ++index) {
      if (!is_direct || index > 1) in_dram[operands[index]] = false;
    }
    if (op.mapping.transformed_filter) in_dram[*op.mapping.transformed_filter] = false;
  }
  for (ValueId id = 0; id < in_dram.size(); ++id) {
    if (streamed_[id] && !in_dram[id]) graph_.values[id].role = Role::result;
  }
  return in_dram;
}

void TileProgram::extract(const Graph& graph, const std::vector<bool>& on_tiles) {
  graph_.check_log2_scale = graph.check_log2_scale;
  for (const Value& value : graph.values) {
    graph_.values.push_back({value.name, value.type, value.role, value.location});
  }
  const std::vector<int64_t> uses = graph.use_counts();
  for (OperatorId index = 0; index < on_tiles.size(); ++index) {
    positions_.push_back(graph_.operators.size());
    if (!on_tiles[index]) continue;
    graph_.add(graph.operators[index]);
    std::vector<ValueId>& stored = stores_.emplace_back();
    for (const ValueId id : graph.operators[index].results) {
      const std::vector<OperatorId>& users = graph.values[id].users;
      if (std::any_of(users.begin(), users.end(), [&](OperatorId user) { return !on_tiles[user]; })) {
        stored.push_back(id);
      } else if (uses[id] > std::ssize(users)) {
        graph_.outputs.push_back(id);
      }
    }
  }
}

std::vector<std::vector<ValueId>> TileProgram::loads_of(const SramPlan& plan) const {
  std::vector<bool> is_here(graph_.values.size());
  std::vector<std::vector<ValueId>> loads(graph_.operators.size());
  for (size_t index = 0; index < loads.size(); ++index) {
    for (const ValueId id : plan.operators[index].operands) {
      if (graph_.values[id].role == Role::result && !is_here[id]) loads[index].push_back(id);
      is_here[id] = true;
    }
    for (const ValueId id : graph_.operators[index].results) is_here[id] = true;
  }
  return loads;
}

void TileProgram::add_exchange(const SramPlan& plan, const std::vector<ValueId>& ids, Transfer::Route route,
                               std::vector<Instruction>& code) const {
  if (!ids.empty()) code.push_back({Sync(), all_tiles(arch_.tiles.count)});
  for (const ValueId id : ids) {
    Transfer transfer = dram_transfer(route, plan.layouts[id].value(), plan.addresses[id],
                                      dram_addresses_[id], graph_.type_of(id).format->bytes());
    transfer.is_control = route == Transfer::Route::from_dram && is_log2_scale(graph_, id);
    code.push_back({std::move(transfer)});
  }
}

Section TileProgram::load_section(const SramPlan& plan) const {
  Section section{Section::Kind::load};
  std::vector<ValueId> ids;
  for (ValueId id = 0; id < graph_.values.size(); ++id) {
    const std::optional<Layout>& layout = plan.layouts[id];
    if (graph_.values[id].role == Role::result || !layout || layout->in_dram) continue;
    ids.push_back(id);
    if (!layout->zero_padded) continue;
    const int64_t bytes = graph_.type_of(id).format->bytes();
    section.instructions.push_back(
        {Fill{bytes, {layout->elements_per_tile}, {plan.addresses[id], {bytes}}}, tiles_of(*layout)});
  }
  add_exchange(plan, ids, Transfer::Route::from_dram, section.instructions);
  return section;
}

Section TileProgram::store_section(const SramPlan& plan) const {
  Section section{Section::Kind::store};
  add_exchange(plan, graph_.outputs, Transfer::Route::to_dram, section.instructions);
  return section;
}

std::vector<Instruction> TileProgram::cross_device_copies(const SramPlan& plan) const {
  std::vector<Instruction> code;
  for (const std::vector<ValueId>& ids : loads_of(plan)) {
    add_exchange(plan, ids, Transfer::Route::from_dram, code);
  }
  for (const std::vector<ValueId>& ids : stores_) add_exchange(plan, ids, Transfer::Route::to_dram, code);
  return code;
}

int64_t TileProgram::transfer_code_bytes(const SramPlan& plan) const {
  const auto bytes = [&](const std::vector<Instruction>& part) {
    return section_cost(arch_, part).most_code_bytes();
  };
  return bytes(load_section(plan).instructions) + bytes(cross_device_copies(plan)) +
         bytes(store_section(plan).instructions);
}

Section TileProgram::operator_section(size_t operator_index) const {
  const size_t index = positions_[operator_index];
  const Operator& op = graph_.operators[index];
  const Plan& plan = plan_.operators[index].plan;
  Section section{Section::Kind::op, op.name};
  add_exchange(plan_, loads_[index], Transfer::Route::from_dram, section.instructions);
  bind_operator(op, plan_.operators[index], plan_.addresses, plan_.scratch_addresses[index],
                section.instructions);
  add_exchange(plan_, stores_[index], Transfer::Route::to_dram, section.instructions);
  for (const ValueId id : op.results) {
    section.results.push_back(redistribute(plan.result, plan_.addresses[id], whole_array(plan.result), 0,
                                           graph_.type_of(id).format->bytes()));
  }
  return section;
}

}  // namespace tilesim
