#include "workloads/compiler/activation_buffer.hpp"

#include <algorithm>
#include <set>

#include "workloads/kernels/allocator.hpp"

namespace tilesim {
namespace {

using DramPlans = std::vector<std::optional<PlannedOperator>>;

/// Returns the names that the operator's kernel has for the value.
std::vector<Symbol> symbols_of(ValueId id, const Operator& op, const PlannedOperator& planned) {
  std::vector<Symbol> symbols;
  if (op.result() == id) symbols.push_back(result_address().base);
  for (size_t operand = 0; operand < planned.operands.size(); ++operand) {
    if (planned.operands[operand] == id) symbols.push_back(operand_address(operand).base);
  }
  return symbols;
}

/// The host does not reach the buffer, and it is the host that reads a log2 scale for a job.
bool only_jobs_use(ValueId id, const Operator& op, const std::optional<PlannedOperator>& planned) {
  if (!planned || (op.has(operand_name::log2_scale) && op.operand(operand_name::log2_scale) == id)) {
    return false;
  }
  const std::vector<Instruction>& code = planned->plan.kernel->code;
  const std::vector<Symbol> symbols = symbols_of(id, op, *planned);
  return !code.empty() && std::all_of(code.begin(), code.end(), [&](const Instruction& instruction) {
    return std::holds_alternative<ArrayJob>(instruction.operation) ||
           std::none_of(symbols.begin(), symbols.end(),
                        [&](const Symbol& own) { return uses(instruction, own); });
  });
}

/// A short stay blocks the buffer least for each byte that it spares DRAM, so those come first.
std::vector<std::pair<ValueId, Allocation>> stays_of(const Graph& graph, const DramPlans& plans) {
  constexpr int64_t alignment = 64;
  std::vector<std::pair<ValueId, Allocation>> stays;
  for (OperatorId index = 0; index < plans.size(); ++index) {
    const ValueId id = graph.operators[index].result();
    const Value& value = graph.values[id];
    const auto suits = [&](OperatorId user) { return only_jobs_use(id, graph.operators[user], plans[user]); };
    if (value.memory || value.users.empty() ||
        std::count(graph.outputs.begin(), graph.outputs.end(), id) > 0 || !suits(index) ||
        !std::all_of(value.users.begin(), value.users.end(), suits)) {
      continue;
    }
    stays.emplace_back(
        id, Allocation{round_up(graph.stored_type_of(id).bytes(), alignment), static_cast<int64_t>(index),
                       static_cast<int64_t>(*std::max_element(value.users.begin(), value.users.end()))});
  }
  std::stable_sort(stays.begin(), stays.end(), [](const auto& a, const auto& b) {
    return a.second.last_use - a.second.first_use < b.second.last_use - b.second.first_use;
  });
  return stays;
}

/// Gives each stay in turn the lowest offset that is free for its time, or the highest at an odd time. So a
/// chain of layers alternates between the buffer's ends, and any two neighbours fit if their bytes do.
std::map<ValueId, int64_t> place_stays(const std::vector<std::pair<ValueId, Allocation>>& stays,
                                       int64_t capacity) {
  std::map<ValueId, int64_t> offsets;
  for (const auto& [id, stay] : stays) {
    const bool is_from_top = stay.first_use % 2 == 1;
    const auto mirrored = [&](int64_t offset, int64_t bytes) {
      return is_from_top ? capacity - offset - bytes : offset;
    };
    std::vector<std::pair<int64_t, int64_t>> taken;
    for (const auto& [other_id, other] : stays) {
      if (other.first_use > stay.last_use || other.last_use < stay.first_use || !offsets.contains(other_id)) {
        continue;
      }
      taken.emplace_back(mirrored(offsets.at(other_id), other.bytes), other.bytes);
    }
    std::sort(taken.begin(), taken.end());
    int64_t offset = 0;
    for (const auto& [begin, bytes] : taken) {
      if (begin < offset + stay.bytes) offset = std::max(offset, begin + bytes);
    }
    if (offset + stay.bytes <= capacity) offsets[id] = mirrored(offset, stay.bytes);
  }
  return offsets;
}

}  // namespace

ActivationBuffer keep_results(const Graph& graph, PlanCache& cache, DramPlans& plans) {
  const int64_t capacity = cache.arch().array.activation_buffer_kib * 1024;
  if (capacity == 0) return {};
  ActivationBuffer buffer{place_stays(stays_of(graph, plans), capacity)};
  buffer.bytes = buffer.offsets.empty() ? 0 : capacity;
  for (OperatorId index = 0; index < plans.size(); ++index) {
    const Operator& op = graph.operators[index];
    if (!plans[index]) continue;
    std::vector<Symbol> buffered;
    std::set<ValueId> ids(op.operands.begin(), op.operands.end());
    ids.insert(op.result());
    for (const ValueId id : ids) {
      if (!buffer.offsets.contains(id)) continue;
      for (const Symbol& symbol : symbols_of(id, op, *plans[index])) buffered.push_back(symbol);
    }
    if (!buffered.empty()) plans[index] = cache.plan_in_dram(Unit::array, graph, op, buffered);
  }
  return buffer;
}

}  // namespace tilesim
