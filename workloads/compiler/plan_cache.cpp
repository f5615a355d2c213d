#include "workloads/compiler/plan_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "isa/numerics/random.hpp"
#include "workloads/drivers/legality.hpp"

namespace tilesim {
namespace {

Outcome ask_driver(Unit unit, const PlanRequest& request) {
  switch (unit) {
    case Unit::tiles:
      return plan_on_tiles(request);
    case Unit::array:
      return plan_on_array(request);
    case Unit::host:
      return plan_on_host(request);
  }
  unreachable("each unit has a driver");
}

std::vector<uint64_t> number_bits_of(const Meaning& meaning) {
  std::vector<double> numbers = meaning.parameters;
  numbers.insert(numbers.end(), {meaning.epilogue.clamp.lowest, meaning.epilogue.clamp.highest});
  if (const auto* pad = meaning.find<PadAttributes>()) numbers.push_back(pad->value);
  std::vector<uint64_t> bits(numbers.size());
  std::transform(numbers.begin(), numbers.end(), bits.begin(), std::bit_cast<uint64_t, double>);
  return bits;
}

}  // namespace

void bind_operator(const Operator& op, const PlannedOperator& planned, const std::vector<int64_t>& addresses,
                   int64_t scratch_address, std::vector<Instruction>& code) {
  const int64_t cast_scale = op.epilogue.cast ? op.epilogue.cast->log2_scale.value_or(0) : 0;
  KernelArguments arguments{
      {}, {}, scratch_address, std::pair(op.epilogue.log2_scale.value_or(0), cast_scale)};
  for (const ValueId id : planned.operands) arguments.operands.emplace_back(addresses[id]);
  for (const ValueId id : op.results) arguments.results.emplace_back(addresses[id]);
  bind_kernel(*planned.plan.kernel, arguments, code);
}

PlanCache::Key PlanCache::key_of(Unit unit, const PlanRequest& request) {
  const Operator& op = request.op;
  Key key{unit,
          static_cast<const Meaning&>(op),
          number_bits_of(op),
          request.graph.check_log2_scale,
          op.operand_names,
          {},
          {op.mapping.partials, op.algorithm(), op.mapping.transformed_filter.has_value()},
          {op.hints.winograd, op.hints.plan, op.hints.blocks},
          request.layouts,
          request.chains,
          request.last_uses,
          request.are_constant};
  // Scales are arguments or operands of a kernel, so layers that differ only in their scales share a kernel.
  Epilogue& epilogue = key.meaning.epilogue;
  epilogue.log2_scale.reset();
  epilogue.channel_scales.clear();
  if (epilogue.cast) epilogue.cast->log2_scale.reset();
  for (const ValueId id : op.operands) {
    key.operands.emplace_back(request.graph.type_of(id), request.graph.values[id].quantization);
  }
  return key;
}

size_t PlanCache::Hash::operator()(const Key& key) const {
  uint64_t hash = random_key(static_cast<uint64_t>(key.unit), key.meaning.type());
  const auto mix = [&](double number) { hash = random_bits(hash, std::hash<double>()(number)); };
  for (const uint64_t bits : key.number_bits) hash = random_bits(hash, bits);
  for (const auto& [type, quantization] : key.operands) {
    std::for_each(type.shape.begin(), type.shape.end(), mix);
    if (quantization) mix(quantization->scale());
  }
  for (const std::optional<Layout>& layout : key.layouts) mix(layout ? real(layout->elements_per_tile) : 0);
  return hash;
}

Outcome PlanCache::plan(Unit unit, const PlanRequest& request) {
  std::vector<Entry>& entries = entries_[key_of(unit, request)];
  for (const Entry& entry : entries) {
    // The best plan within a budget is the best within any smaller one that it fits.
    if (unit == Unit::tiles && entry.attempt == attempt_ && request.budget_bytes <= entry.budget_bytes &&
        budget_taken(request, entry.plan) <= request.budget_bytes) {
      return entry.plan;
    }
  }
  const auto same = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.budget_bytes == request.budget_bytes;
  });
  if (same != entries.end()) {
    std::rotate(same, same + 1, entries.end());
    entries.back().attempt = attempt_;
    return entries.back().plan;
  }
  ++driver_calls_;
  Outcome outcome = ask_driver(unit, request);
  if (const auto* plan = std::get_if<Plan>(&outcome)) {
    entries.push_back({request.budget_bytes, attempt_, *plan});
  }
  return outcome;
}

PlannedOperator PlanCache::plan_in_dram(Unit unit, const Architecture& arch, const Graph& graph,
                                        const Operator& op) {
  std::optional<PlannedOperator> best;
  for (const Operator& variant : variants_of(graph, op, unit)) {
    const Outcome outcome = plan(unit, {arch, graph, variant});
    const auto* found = std::get_if<Plan>(&outcome);
    if (found != nullptr && (!best || found->estimated_cycles < best->plan.estimated_cycles)) {
      best = {variant.operands, *found};
    }
  }
  if (best) return std::move(*best);
  throw DoesNotFit(fmt::format(
      "{}: {} '{}' does not fit: a block of its plan is larger than half of one of the array's buffers",
      to_string(op.location), op.type(), op.name));
}

}  // namespace tilesim
