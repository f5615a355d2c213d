#include "sim/operator_report.hpp"

#include <algorithm>
#include "support/arithmetic.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/graph/winograd.hpp"

namespace tilesim {

OperatorReport report_operator(const Graph& graph, const Operator& op, const Section& section,
                               const SectionCounters& counters) {
  OperatorReport report{op.name,
                        std::string(op.kind()),
                        graph.type_of(op.result),
                        {counters.cycles, counters.breakdown, mac_count(graph, op), counters.issued_macs},
                        counters.computing_tiles};
  const auto is_transform = [](const Instruction& instruction) {
    return std::holds_alternative<Transform>(instruction.operation);
  };
  int64_t products = report.performance.macs;
  if (may_use_winograd(graph, op) &&
      std::any_of(section.instructions.begin(), section.instructions.end(), is_transform)) {
    report.winograd = {std::get<ConvAttributes>(op.attributes).winograd.tile, winograd_scales(graph, op)};
    products = winograd_mac_count(graph, op);
  }
  // Fewer are issued than the algorithm has when padding crops a transposed convolution's output.
  report.performance.useful_macs = std::min(products, counters.issued_macs);
  const double useful_share =
      products < counters.issued_macs ? real(products) / real(counters.issued_macs) : 1;
  report.performance.useful_cycles = useful_share * counters.cycles_at_peak;
  return report;
}

}  // namespace tilesim
