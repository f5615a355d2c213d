#include "sim/report/report.hpp"

#include <algorithm>
#include <map>

#include "sim/report/slow_paths.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

namespace {

/// Turns "model.layers.7.mlp.up_proj" into "mlp.up_proj".
std::string name_within_layer(const std::string& name) {
  for (const std::string_view part : split(name, '.')) {
    const size_t end = part.data() + part.size() - name.data();
    if (parse_integer(part) && end < name.size()) return name.substr(end + 1);
  }
  return name;
}

}  // namespace

double Performance::utilization() const {
  // Without overheads useful_cycles equals cycles, and its floating-point sum may be an ulp too high.
  return cycles > 0 ? std::min(1.0, useful_cycles / static_cast<double>(cycles)) : 0;
}

Performance& Performance::operator+=(const Performance& other) {
  cycles = add_cycles(cycles, other.cycles);
  breakdown += other.breakdown;
  busy += other.busy;
  macs = checked_add(macs, other.macs);
  issued_macs = checked_add(issued_macs, other.issued_macs);
  useful_macs = checked_add(useful_macs, other.useful_macs);
  useful_cycles += other.useful_cycles;
  dram_read_bytes = checked_add(dram_read_bytes, other.dram_read_bytes);
  dram_written_bytes = checked_add(dram_written_bytes, other.dram_written_bytes);
  exchanged_bytes = checked_add(exchanged_bytes, other.exchanged_bytes);
  energy.add(other.energy);
  return *this;
}

std::optional<DecodeRates> Report::decode_rates() const {
  if (!generation || generation->decode.cycles == 0) return std::nullopt;
  const double steps = real(generation->decode_steps());
  const double step_seconds = arch.seconds(generation->decode.cycles) / steps;
  return DecodeRates{step_seconds, real(generation->batch) / step_seconds,
                     generation->decode.energy.total() / steps / real(generation->batch)};
}

std::vector<OperatorKind> kinds_of(const Report& report) {
  std::vector<OperatorKind> kinds;
  std::map<std::pair<std::string, std::array<const Format*, 4>>, size_t> places;
  for (const OperatorReport& op : report.operators) {
    if (op.performance.cycles == 0) continue;
    const std::string name = name_within_layer(op.name);
    const auto [place, is_new] =
        places.try_emplace({name, {op.type.format, op.operands, op.weights, op.cache}}, kinds.size());
    OperatorKind& kind = is_new ? kinds.emplace_back(OperatorKind{name, &op}) : kinds[place->second];
    ++kind.count;
    kind.performance += op.performance;
    kind.decode += op.decode;
    if (const std::optional<double> own = op.errors ? op.errors->own.sqnr_db : std::nullopt) {
      kind.worst_sqnr_db = std::min(*own, kind.worst_sqnr_db.value_or(*own));
    }
  }
  return kinds;
}

Names slow_path_messages(const Report& report) {
  SlowPaths paths;
  for (const OperatorReport& op : report.operators) paths.add(op.name, op.slow_path);
  return paths.messages();
}

}  // namespace tilesim
