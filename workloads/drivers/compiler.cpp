#include "workloads/drivers/compiler.hpp"

#include <algorithm>

#include "models/arch/section_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/redistribute.hpp"

namespace tilesim {

Compiler::Compiler(const Graph& graph, const Architecture& arch) : graph_(graph), arch_(arch) {
  lay_out_dram();
  plan_ = plan_graph(graph, arch, [this](const GraphPlan& plan) {
    return section_cost(arch_, load_section(plan).instructions).most_code_bytes() +
           section_cost(arch_, store_section(plan).instructions).most_code_bytes();
  });
}

void Compiler::lay_out_dram() {
  constexpr int64_t alignment = 64;
  dram_addresses_.resize(graph_.values.size());
  int64_t address = 0;
  for (const ValueId id : graph_.boundary_values()) {
    const Value& value = graph_.values[id];
    dram_addresses_[id] = address;
    dram_tensors_.push_back({value.name, value.type, address});
    address += round_up(value.type.bytes(), alignment);
  }
}

Section Compiler::section(size_t index) const {
  if (index == 0) return load_section(plan_);
  return index + 1 == section_count() ? store_section(plan_) : operator_section(index - 1);
}

Transfer Compiler::host_transfer(const GraphPlan& plan, ValueId id, Transfer::Route route) const {
  const Placement& on_tiles = plan.placements[id].value();
  const Placement in_dram = whole_array(on_tiles);
  const int64_t bytes = graph_.type_of(id).format->bytes();
  if (route == Transfer::Route::to_dram) {
    return {route, redistribute(on_tiles, plan.addresses[id], in_dram, dram_addresses_[id], bytes)};
  }
  const bool is_scale = std::any_of(graph_.operators.begin(), graph_.operators.end(),
                                    [&](const Operator& op) { return op.scale_tensor == id; });
  return {route, redistribute(in_dram, dram_addresses_[id], on_tiles, plan.addresses[id], bytes), is_scale};
}

Section Compiler::load_section(const GraphPlan& plan) const {
  Section section{Section::Kind::load};
  std::vector<Instruction> exchange{{Sync(), all_tiles(arch_.tiles.count)}};
  for (ValueId id = 0; id < graph_.values.size(); ++id) {
    const std::optional<Placement>& placement = plan.placements[id];
    if (graph_.values[id].role == Role::result || !placement) continue;
    if (placement->zero_padded) {
      const int64_t bytes = graph_.type_of(id).format->bytes();
      section.instructions.push_back(
          {Fill{bytes, {placement->elements_per_tile}, {plan.addresses[id], {bytes}}}, tiles_of(*placement)});
    }
    exchange.push_back({host_transfer(plan, id, Transfer::Route::from_dram)});
  }
  std::move(exchange.begin(), exchange.end(), std::back_inserter(section.instructions));
  return section;
}

Section Compiler::store_section(const GraphPlan& plan) const {
  Section section{.kind = Section::Kind::store, .instructions = {{Sync(), all_tiles(arch_.tiles.count)}}};
  for (const ValueId id : graph_.outputs) {
    section.instructions.push_back({host_transfer(plan, id, Transfer::Route::to_dram)});
  }
  return section;
}

Section Compiler::operator_section(size_t index) const {
  const Operator& op = graph_.operators[index];
  const OperatorPlan& plan = plan_.operators[index];
  Bindings bindings{.result = plan_.addresses[op.result],
                    .scratch = plan_.scratch_addresses[index],
                    .literal_scale = op.literal_scale.value_or(0),
                    .check_scale = graph_.check_log2_scale};
  if (op.second_result) bindings.second_result = plan_.addresses[*op.second_result];
  for (const ValueId id : plan_.operands[index]) bindings.operands.push_back(plan_.addresses[id]);
  Section section{Section::Kind::op, op.name, plan.emit(bindings)};
  for (const ValueId id : op.results()) {
    section.results.push_back(redistribute(plan.result, plan_.addresses[id], whole_array(plan.result), 0,
                                           graph_.type_of(id).format->bytes()));
  }
  return section;
}

}  // namespace tilesim
