#include "workloads/compiler/compiler.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/compiler/streaming.hpp"
#include "workloads/kernels/allocator.hpp"

namespace tilesim {
namespace {

constexpr int64_t dram_alignment = 64;

}  // namespace

Compiler::Compiler(const Graph& graph, const Architecture& arch, PlanCache& cache) : graph_(graph) {
  Partition partition(graph, arch, cache);
  std::vector<bool> on_tiles;
  do {
    assignments_ = partition.assignments();
    on_tiles = plan_in_dram(arch, cache);
    if (std::count(on_tiles.begin(), on_tiles.end(), true) == 0) return;
    tiles_ = plan_resident(graph, arch, cache, on_tiles, dram_addresses_);
  } while (!tiles_ && partition.evict_from_tiles());
  if (!tiles_) tiles_ = plan_with_streaming(graph, arch, cache, on_tiles, dram_addresses_);
}

std::vector<bool> Compiler::plan_in_dram(const Architecture& arch, PlanCache& cache) {
  std::vector<bool> on_tiles;
  dram_plans_.assign(assignments_.size(), std::nullopt);
  for (size_t index = 0; index < assignments_.size(); ++index) {
    on_tiles.push_back(assignments_[index].unit == Unit::tiles);
    if (!on_tiles.back()) {
      dram_plans_[index] =
          cache.plan_in_dram(assignments_[index].unit, arch, graph_, graph_.operators[index]);
    }
  }
  lay_out_work_area(lay_out_boundary());
  return on_tiles;
}

int64_t Compiler::lay_out_boundary() {
  dram_addresses_.assign(graph_.values.size(), -1);
  dram_tensors_.clear();
  int64_t address = 0;
  for (const ValueId id : graph_.boundary_values()) {
    const Value& value = graph_.values[id];
    dram_addresses_[id] = address;
    dram_tensors_.push_back({value.name, value.type, address});
    address += round_up(value.type.bytes(), dram_alignment);
  }
  return address;
}

/// The work area holds intermediate results in DRAM, and the scratch of the host's and the array's operators.
void Compiler::lay_out_work_area(int64_t start) {
  const size_t values = graph_.values.size();
  std::vector<Allocation> buffers(values + dram_plans_.size());
  const auto keep_in_dram = [&](ValueId id) {
    buffers[id].bytes = dram_addresses_[id] < 0 ? round_up(graph_.type_of(id).bytes(), dram_alignment) : 0;
  };
  for (int64_t time = 0; time < std::ssize(dram_plans_); ++time) {
    const Operator& op = graph_.operators[time];
    for (const ValueId id : op.results) buffers[id] = {0, time, time};
    for (const ValueId id : op.inputs()) buffers[id].last_use = time;
    if (!dram_plans_[time]) continue;
    for (const ValueId id : op.inputs()) keep_in_dram(id);
    for (const ValueId id : op.results) keep_in_dram(id);
    buffers[values + time] = {round_up(dram_plans_[time].value().plan.kernel->scratch_bytes, dram_alignment),
                              time, time};
  }
  const std::vector<int64_t> offsets = assign_addresses(buffers);
  const int64_t bytes = top_of(buffers, offsets);
  scratch_addresses_.clear();
  for (size_t index = 0; index < buffers.size(); ++index) {
    if (index >= values) scratch_addresses_.push_back(start + offsets[index]);
    if (index < values && buffers[index].bytes > 0) dram_addresses_[index] = start + offsets[index];
  }
  if (bytes > 0) dram_tensors_.push_back({graph_.unused_name("work area"), {&formats::int8, {bytes}}, start});
}

const Plan& Compiler::plan_of(OperatorId index) const {
  return dram_plans_[index] ? dram_plans_[index]->plan : tiles_->plan_of(index);
}

Decision Compiler::decision(OperatorId index) const {
  const Plan& plan = plan_of(index);
  return {assignments_[index], plan.choice, plan.blocks, plan.estimated_cycles,
          dram_plans_[index] ? Names() : tiles_->streamed_by(index)};
}

int64_t Compiler::estimated_cycles() const {
  int64_t cycles = tiles_ ? tiles_->estimated_cycles() : 0;
  for (const std::optional<PlannedOperator>& planned : dram_plans_) {
    cycles = add_cycles(cycles, planned ? planned->plan.estimated_cycles : 0);
  }
  return cycles;
}

Section Compiler::section(size_t index) const {
  if (index == 0) return tiles_ ? tiles_->load_section() : Section{Section::Kind::load};
  if (index + 1 == section_count()) return tiles_ ? tiles_->store_section() : Section{Section::Kind::store};
  return dram_plans_[index - 1] ? host_section(index - 1) : tiles_->operator_section(index - 1);
}

Section Compiler::host_section(size_t index) const {
  const Operator& op = graph_.operators[index];
  Section section{Section::Kind::host, op.name};
  bind_operator(op, dram_plans_[index].value(), dram_addresses_, scratch_addresses_[index],
                section.instructions);
  for (const ValueId id : op.results) {
    const TensorType& type = graph_.type_of(id);
    if (type.elements() == 0) continue;
    const int64_t bytes = type.format->bytes();
    section.results.push_back(
        {dram_addresses_[id], 0, bytes, {{bytes, bytes, {{.count = type.elements()}}}}});
  }
  return section;
}

}  // namespace tilesim
