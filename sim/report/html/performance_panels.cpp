#include <fmt/format.h>

#include <cmath>
#include <map>

#include "models/cost/area.hpp"
#include "sim/report/html/html.hpp"
#include "sim/report/html/panels.hpp"
#include "sim/report/metrics.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

template <class Amounts>
std::string share_bar(const Amounts& shares, std::string_view unit, double per_amount) {
  if (shares.total() <= 0) return "";
  Chart chart({std::string(unit), 0, shares.total() * per_amount}, {}, 540, 84);
  Names names;
  double sum = 0;
  for (const double amount : shares.amounts) {
    const size_t part = names.size();
    names.push_back(
        amount > 0 ? fmt::format("{} {}", Amounts::names.at(part), percent(amount / shares.total())) : "");
    chart.box({sum * per_amount, 0}, {(sum + amount) * per_amount, 1}, colours.at(part), names.back());
    sum += amount;
  }
  return chart.markup() + legend(names);
}

struct Roofline {
  double terabytes_per_second = 0;
  std::map<double, std::string> peaks;  ///< The keys are peak rates in TFLOPS.
  std::vector<const OperatorReport*> operators;
  std::vector<double> intensities;
  std::vector<double> rates;
};

void add_peak(const Architecture& arch, const OperatorReport& op, Roofline& roof) {
  const double tflops =
      2e-12 * real(op.performance.useful_macs) / arch.seconds(1) / op.performance.useful_cycles;
  // Round the rate, so that operators with the same peak share one line.
  roof.peaks.emplace(parse_real(fmt::format("{:.4g}", tflops)).value(),
                     op.unit == Unit::tiles ? op.operands->name : "peak");
}

/// A unit has a roof for each way by which its operands come.
struct Roof {
  Unit unit;
  bool is_of_dram;
  std::string_view title;
};

constexpr std::array<Roof, 3> roofs{{{Unit::tiles, false, "Roofline of the tiles"},
                                     {Unit::tiles, true, "Roofline of the tiles against DRAM"},
                                     {Unit::array, true, "Roofline of the array"}}};

double gb_per_s_of(const Architecture& arch, const Roof& roof) {
  const double giga_cycles = arch.clock_mhz / 1e3;
  if (!roof.is_of_dram) {
    return real(arch.tiles.count) * arch.exchange.bytes_per_cycle *
           (arch.exchange.pairs_share_a_bus ? 2 : 1) * giga_cycles;
  }
  const double dram = arch.dram.sustained_gb_per_s();
  if (roof.unit == Unit::array) return std::min(dram, real(arch.array.bus_bytes) * giga_cycles);
  return arch.dram.is_on_tiles() ? dram : std::min(dram, arch.host_link.gb_per_s);
}

Roofline roofline_of(const Report& report, const Roof& kind) {
  const Architecture& arch = report.arch;
  Roofline roof{gb_per_s_of(arch, kind) / 1e3};
  for (const OperatorReport& op : report.operators) {
    const Performance& work = op.performance;
    const int64_t bytes =
        kind.is_of_dram ? work.dram_read_bytes + work.dram_written_bytes : work.exchanged_bytes;
    if (kind.is_of_dram && bytes == 0) continue;
    if (op.unit != kind.unit || op.operands == nullptr || work.useful_macs == 0) continue;
    roof.operators.push_back(&op);
    roof.intensities.push_back(2 * real(work.useful_macs) / real(std::max<int64_t>(bytes, 1)));
    roof.rates.push_back(2e-12 * real(work.useful_macs) / arch.seconds(work.cycles));
    add_peak(arch, op, roof);
  }
  return roof;
}

std::string roofline_chart(const Report& report, const Roofline& roof, std::string_view bytes) {
  const double slope = roof.terabytes_per_second;
  const double top = roof.peaks.rbegin()->first;
  const auto [least, most] = std::minmax_element(roof.intensities.begin(), roof.intensities.end());
  const ChartAxis x{fmt::format("operations for each byte {}", bytes),
                    std::min(*least, roof.peaks.begin()->first / slope) / 3, std::max(*most, top / slope) * 4,
                    true};
  const ChartAxis y{"TFLOPS",
                    std::min(*std::min_element(roof.rates.begin(), roof.rates.end()) / 2, x.lowest * slope),
                    top * 2, true};
  Chart chart(x, y, 540, 300);
  for (const auto& [peak, name] : roof.peaks) {
    chart.line({{x.lowest, x.lowest * slope}, {peak / slope, peak}, {x.highest, peak}}, colours.back());
    chart.label({x.highest, peak}, fmt::format("{}, {:.4g}", name, peak));
  }
  for (size_t index = 0; index < roof.operators.size(); ++index) {
    const OperatorReport& op = *roof.operators[index];
    const double radius = 3 + 12 * std::sqrt(real(op.performance.cycles) / real(report.total.cycles));
    chart.dot({roof.intensities[index], roof.rates[index]}, radius, colours[0], 0.55,
              fmt::format("{}: {:.3g} TFLOPS at {:.3g} operations a byte", op.name, roof.rates[index],
                          roof.intensities[index]));
  }
  return chart.markup();
}

}  // namespace

Chart layer_chart(const Report& report, ChartAxis y) {
  constexpr int64_t most_names = 80;
  constexpr int64_t fewest_columns = 12;
  const int64_t count = std::ssize(report.operators);
  Chart chart({"", 0, real(std::max(count, fewest_columns))}, std::move(y), 1120, 230);
  for (int64_t index = 0; index < count; index += ceil_div(count, most_names)) {
    chart.name_column(real(index) + 0.5, short_name(report.operators[index].name));
  }
  return chart;
}

std::string cycles_panel(const Report& report) {
  int64_t longest = 1;
  for (const OperatorReport& op : report.operators) longest = std::max(longest, op.performance.cycles);
  Chart chart = layer_chart(report, {"cycles", 0, 1.05 * real(longest)});
  Names names;
  for (size_t cause = 0; cause < activity_names.size(); ++cause) {
    const int64_t all = report.total.breakdown.cycles.at(cause);
    names.push_back(
        all > 0 ? fmt::format("{} {}", activity_names.at(cause), share_of(all, report.total.cycles)) : "");
  }
  for (int64_t column = 0; const OperatorReport& op : report.operators) {
    const double left = real(column++);
    int64_t below = 0;
    for (size_t cause = 0; cause < activity_names.size(); ++cause) {
      const int64_t cycles = op.performance.breakdown.cycles.at(cause);
      if (cycles == 0) continue;
      chart.box({left + 0.1, real(below)}, {left + 0.9, real(below + cycles)}, colours.at(cause),
                fmt::format("{}: {} {} of {} cycles", op.name, activity_names.at(cause),
                            with_separators(cycles), with_separators(op.performance.cycles)));
      below += cycles;
    }
  }
  return panel("Cycles by layer and cause", "Along the critical path. Point at a mark for its figures.",
               chart.markup() + legend(names));
}

std::string energy_panel(const Report& report) {
  const bool is_small = report.total.energy.total() < 1e-3;
  return panel(
      "Energy and area", "Estimates from a table whose constants are largely assumed.",
      share_bar(report.total.energy, is_small ? "microjoules" : "millijoules", is_small ? 1e6 : 1e3) +
          "<br>" + share_bar(area_of(report.arch), "mm\u00b2", 1),
      false);
}

std::string roofline_panels(const Report& report) {
  std::string markup;
  for (const Roof& kind : roofs) {
    const Roofline roof = roofline_of(report, kind);
    if (roof.operators.empty()) continue;
    markup += panel(
        kind.title,
        fmt::format("The slope is {}. A larger dot takes longer.",
                    with_prefix(roof.terabytes_per_second * 1e12, "B/s")),
        roofline_chart(report, roof, kind.is_of_dram ? "to and from DRAM" : "through the exchange"), false);
  }
  return markup;
}

std::string tile_panels(const Report& report) {
  const Profile& profile = report.profile.value();
  if (profile.tile_bytes.empty()) return "";
  return panel("Memory by tile",
               fmt::format("Code, and the data that a tile ever holds, of its {} bytes.",
                           with_separators(report.arch.tiles.sram_bytes())),
               heat_map(profile.tile_bytes, "bytes"), false) +
         panel("Busy time by tile",
               fmt::format("Computing and rearranging, of the run's {} cycles.",
                           with_separators(report.total.cycles)),
               heat_map(profile.timeline.busy_cycles(), "cycles"), false);
}

}  // namespace tilesim
