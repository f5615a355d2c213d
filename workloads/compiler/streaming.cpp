#include "workloads/compiler/streaming.hpp"

#include <algorithm>
#include <limits>

namespace tilesim {
namespace {

/// Plans the contraction with the constant in the other memory, and compares the two plans.
void ask_driver(const TileGraph& graph, const Terms& terms, int64_t time, Step step, Residence& residence) {
  const std::vector<ValueId>& operands = step.op->operands;
  const size_t operand = std::find(operands.begin(), operands.end(), residence.id) - operands.begin();
  if (operand == operands.size() || !driver_places(graph.graph(), *step.op, operand)) return;
  const auto answer_with = [&](const Layout* layout, CastChain chain) {
    step.query.layouts[operand] = layout;
    step.query.chains[operand] = std::move(chain);
    return answer_for(graph, graph.nodes()[time], terms, step);
  };
  const TileAnswer resident = answer_with(nullptr, {graph.graph().type_of(residence.id).format});
  const TileAnswer streamed = answer_with(graph.row_major_layout(residence.id), {});
  if (resident.plan == nullptr || streamed.plan == nullptr) return;
  residence.saved_cycles = std::max(
      streamed.priced_cycles - resident.priced_cycles + terms.cycles_per_byte * real(residence.bytes), 1.0);
}

}  // namespace

std::vector<Residence> ResidenceCosts::of(const TileProgram& program, const Terms& terms) {
  const bool streams = std::count(terms.streamed.begin(), terms.streamed.end(), true) > 0;
  const TileGraph& graph = program.graph();
  std::vector<Residence> residences;
  for (ValueId id = 0; id < graph.graph().values.size(); ++id) {
    const Layout* layout = program.draft().layouts[id];
    const TileGraph::Use& use = graph.use(id);
    if (layout == nullptr || !graph.graph().is_constant(id) || use.memory) continue;
    const TensorType& type = graph.graph().type_of(id);
    const int64_t bytes = ceil_div(type.bytes(), graph.arch().tiles.count);
    residences.push_back({id, bytes, real(graph.read_cycles(id)) * real(std::ssize(use.read_times))});
    if (!streams || use.read_times.size() != 1) continue;
    const auto [entry, is_new] = planned_.try_emplace(id, residences.back());
    if (is_new)
      ask_driver(graph, terms, use.read_times.front(), program.draft().steps[use.read_times.front()],
                 entry->second);
    residences.back().saved_cycles = entry->second.saved_cycles;
  }
  return residences;
}

StreamingChoice::StreamingChoice(std::vector<Residence> constants) : constants_(std::move(constants)) {
  const int64_t most_units = std::max<int64_t>(4096, 2 * std::ssize(constants_));
  for (const Residence& constant : constants_) total_bytes_ += constant.bytes;
  unit_bytes_ = std::max<int64_t>(total_bytes_ / most_units, 1);
  lost_cycles_.assign(total_bytes_ / unit_bytes_ + 2, std::numeric_limits<double>::infinity());
  lost_cycles_.front() = 0;
  // The sizes are rounded as a running sum, so that the errors of like constants do not add up.
  int64_t bytes_so_far = 0;
  for (const Residence& constant : constants_) {
    const int64_t units_before = ceil_div(bytes_so_far, unit_bytes_);
    const int64_t units_so_far = ceil_div(bytes_so_far += constant.bytes, unit_bytes_);
    units_.push_back(units_so_far - units_before);
    std::vector<bool>& is_taken = is_taken_.emplace_back(units_so_far + 1);
    for (int64_t units = units_so_far; units > 0; --units) {
      const double cycles = lost_cycles_[std::max<int64_t>(units - units_.back(), 0)] + constant.saved_cycles;
      if (cycles >= lost_cycles_[units]) continue;
      lost_cycles_[units] = cycles;
      is_taken[units] = true;
    }
  }
}

double StreamingChoice::lost_cycles(int64_t bytes) const {
  if (bytes > total_bytes_) return std::numeric_limits<double>::infinity();
  return bytes > 0 ? lost_cycles_[ceil_div(bytes, unit_bytes_)] : 0;
}

std::vector<ValueId> StreamingChoice::streamed(int64_t bytes) const {
  std::vector<ValueId> ids;
  int64_t units = ceil_div(std::clamp<int64_t>(bytes, 0, total_bytes_), unit_bytes_);
  for (size_t index = constants_.size(); index-- > 0 && units > 0;) {
    if (!is_taken_[index][units]) continue;
    ids.push_back(constants_[index].id);
    units -= units_[index];
  }
  return ids;
}

}  // namespace tilesim
