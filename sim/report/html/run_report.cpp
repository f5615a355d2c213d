#include <fmt/format.h>

#include "models/cost/area.hpp"
#include "sim/report/html/html.hpp"
#include "sim/report/html/panels.hpp"
#include "sim/report/metrics.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

std::string headline(const Report& report) {
  const Performance& total = report.total;
  std::vector<Card> all{{"Time", duration(report.seconds()), with_separators(total.cycles) + " cycles"}};
  if (report.generation) {
    all.push_back(
        {"Prefill", duration(report.arch.seconds(report.generation->prefill.cycles)), "to the first token"});
  }
  if (const std::optional<DecodeRates> rates = report.decode_rates()) {
    all.push_back({"Decode", fmt::format("{:.4g} tokens/s", rates->tokens_per_second),
                   fmt::format("{} and {} a token", duration(rates->seconds_per_token),
                               with_prefix(rates->joules_per_token, "J"))});
  }
  if (total.useful_macs > 0) {
    all.push_back({"Rate", fmt::format("{:.3g} TFLOPS", 2e-12 * real(total.useful_macs) / report.seconds()),
                   percent(total.utilization()) + " of peak"});
  }
  all.push_back({"Energy", with_prefix(total.energy.total(), "J"),
                 "estimated, at " + with_prefix(report.power_watts(), "W")});
  all.push_back({"Area", fmt::format("{:.3g} mm\u00b2", area_of(report.arch).total()), "estimated"});
  if (report.arch.has_tiles) {
    all.push_back({"Fullest tile", fmt::format("{} KiB", ceil_div(report.peak_tile_bytes, 1024)),
                   share_of(report.peak_tile_bytes, report.arch.tiles.sram_bytes()) + " of its SRAM"});
  }
  if (!report.outputs.empty() && report.outputs.front().error) {
    all.push_back({"SQNR", sqnr_text(report.outputs.front().error->sqnr_db),
                   "of " + short_name(report.outputs.front().name)});
  }
  return cards(all);
}

std::string operator_panel(const Report& report) {
  std::vector<std::vector<TableCell>> rows;
  for (const OperatorReport& op : report.operators) {
    const Performance& work = op.performance;
    const auto count = [](int64_t number) { return TableCell{with_separators(number), real(number)}; };
    const TableCell error = op.errors ? TableCell{sqnr_text(op.errors->own.sqnr_db),
                                                  op.errors->own.sqnr_db.value_or(-worst_sqnr_db)}
                                      : TableCell();
    rows.push_back({count(std::ssize(rows) + 1),
                    {op.name},
                    {op.kind},
                    {std::string(name_of(op.unit))},
                    {to_string(op.type)},
                    count(work.cycles),
                    count(work.macs),
                    {percent(work.utilization()), work.utilization()},
                    {with_prefix(work.energy.total(), "J"), work.energy.total()},
                    error});
  }
  return panel("Operators", "Click a heading to sort.",
               sortable_table({"#", "operator", "kind", "unit", "result", "cycles", "MACs", "of peak",
                               "energy", "own SQNR"},
                              rows));
}

}  // namespace

std::string to_html(const Report& report) {
  return html_report(report.workload + " on " + report.arch.name,
                     units_text(report.arch) + (report.timing_only ? ", timing only" : ""),
                     headline(report) + warnings_panel(report.warnings) + cycles_panel(report) +
                         link_panels(report) + roofline_panels(report) + energy_panel(report) +
                         tile_panels(report) + error_panel(report) + exponent_panel(report) +
                         operator_panel(report));
}

}  // namespace tilesim
