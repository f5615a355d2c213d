#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "sim/report.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

constexpr std::array shown_activities{Activity::compute, Activity::rearrange, Activity::exchange,
                                      Activity::sync};

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string share_of(int64_t part, int64_t whole) {
  return percent(whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0);
}

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.4g} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.4g} ms", seconds * 1e3) : fmt::format("{:.4g} us", seconds * 1e6);
}

std::string sqnr_text(const ErrorMeasures& error) {
  if (!error.sqnr_db) return "exact";
  return *error.sqnr_db <= worst_sqnr_db ? "-inf dB" : fmt::format("{:.2f} dB", *error.sqnr_db);
}

std::string error_text(const ErrorMeasures& error) {
  if (!error.sqnr_db) return "exact";
  const bool unbounded = error.max_abs_error == std::numeric_limits<double>::max();
  return fmt::format("SQNR {}, largest error {}", sqnr_text(error),
                     unbounded ? "unbounded" : fmt::format("{:.4g}", error.max_abs_error));
}

Names performance_cells(Names cells, const Performance& performance) {
  cells.push_back(with_separators(performance.cycles));
  for (const Activity activity : shown_activities) {
    cells.push_back(with_separators(performance.breakdown[activity]));
  }
  cells.push_back(performance.macs > 0 ? with_separators(performance.macs) : "");
  cells.push_back(performance.macs > 0 ? percent(performance.utilization()) : "");
  return cells;
}

std::string operator_table(const Report& report) {
  std::vector<Names> rows{{"operator", "kind", "result", "tiles", "cycles", "compute", "rearrange",
                           "exchange", "sync", "MACs", "of peak"}};
  for (const OperatorReport& op : report.operators) {
    rows.push_back(performance_cells(
        {printable(op.name), op.kind, std::string(op.type.format->name), with_separators(op.tiles)},
        op.performance));
    if (!op.error) continue;
    rows.back().push_back(sqnr_text(*op.error));
    rows.front().resize(rows.back().size(), "own SQNR");
  }
  rows.push_back(performance_cells({"total", "", "", ""}, report.total));
  return aligned_columns(rows, 3);
}

std::string splits_text(const AxisCounts& counts, const KernelSteps& kernel = whole_kernel) {
  Names splits;
  for (const Axis axis : all_axes) {
    if (counts[axis] > 1) splits.push_back(fmt::format("{} {}", axis_names[axis], counts[axis]));
  }
  for (const size_t axis : {0, 1}) {
    if (kernel.at(axis) > 1) {
      splits.push_back(fmt::format("{} {}", kernel_axis_names.at(axis), kernel.at(axis)));
    }
  }
  return joined(splits, " x ");
}

std::string plan_text(const PlanChoice& plan) {
  Names parts{plan.parallel == all_ones ? "on one tile" : "in parallel " + splits_text(plan.parallel)};
  if (const std::string steps = splits_text(plan.serial, plan.kernel_steps); !steps.empty()) {
    parts.push_back("in series " + steps);
  }
  if (plan.transpose_first) parts.emplace_back("input transposed first");
  if (plan.swap_operands) parts.emplace_back("operands swapped");
  if (plan.pack_kernel) parts.emplace_back("kernel packed into channels");
  return joined(parts, "; ");
}

void add_details(const OperatorReport& op, std::vector<Names>& rows) {
  const auto add = [&](const char* label, const std::string& text) {
    rows.push_back({label, fmt::format("{}: {}", printable(op.name), text)});
  };
  if (op.winograd) {
    const PatchSteps steps = op.plan.value_or(PlanChoice()).patch_steps.value_or(PatchSteps{1, 1, 1});
    const std::string series = splits_text({{1, steps[0], steps[1], steps[2], 1, 1}});
    add("winograd", fmt::format("F({0}x{0}, 3x3), {1} useful products{2}{3}", op.winograd->tile,
                                with_separators(op.performance.useful_macs),
                                series.empty() ? "" : "; patches in series ", series));
  }
  if (op.plan) add("plan", plan_text(*op.plan));
  if (!op.calibration || !op.calibration->change) return;
  const CalibrationChange& change = *op.calibration->change;
  add("bins",
      fmt::format(
          "against FBGEMM, {} of {} in another bin; predictions change by {:.3g} at most, {:.3g} on average",
          with_separators(change.moved_bins), with_separators(op.type.elements()), change.largest,
          change.mean));
}

void add_totals(const Report& report, std::vector<Names>& rows) {
  const Performance& total = report.total;
  const double seconds = report.arch.seconds(total.cycles);
  std::string time = fmt::format("{} cycles, {}", with_separators(total.cycles), duration(seconds));
  if (total.macs > 0 && seconds > 0) {
    time += fmt::format(", {:.4g} TFLOPS", 2e-12 * static_cast<double>(total.useful_macs) / seconds);
  }
  rows.push_back({"time", time});
  Names shares;
  for (const Activity activity : shown_activities) {
    shares.push_back(fmt::format("{} {}", activity_names.at(static_cast<size_t>(activity)),
                                 share_of(total.breakdown[activity], total.cycles)));
  }
  rows.push_back({"spent on", joined(shares)});
  rows.push_back({"host I/O", fmt::format("{} cycles more, {}", with_separators(report.io_cycles),
                                          duration(report.arch.seconds(report.io_cycles)))});
  const int64_t sram_bytes = report.arch.tiles.sram_bytes();
  rows.push_back({"memory", fmt::format("{} of {} bytes on the fullest tile ({})",
                                        with_separators(report.peak_tile_bytes), with_separators(sram_bytes),
                                        share_of(report.peak_tile_bytes, sram_bytes))});
}

void add_tensors(const Report& report, std::vector<Names>& rows) {
  Names seeded;
  for (const InputReport& input : report.inputs) {
    if (input.seeded && !report.timing_only) seeded.push_back(printable(input.name));
    if (!input.error || !input.error->sqnr_db) continue;
    rows.push_back({"rounded", fmt::format("{}: to {} on loading, {}", printable(input.name),
                                           input.type.format->name, error_text(*input.error))});
  }
  if (!seeded.empty()) rows.push_back({"seeded", fmt::format("{} (seed {})", joined(seeded), report.seed)});
  for (const OutputReport& output : report.outputs) {
    std::string text = fmt::format("{}: {}", printable(output.name), to_string(output.type));
    if (output.error) text += "; against float64, " + error_text(*output.error);
    rows.push_back({"output", text});
    if (const auto& comparison = output.comparison) {
      rows.push_back(
          {"expected", fmt::format("{}: {}, {}", printable(comparison->file),
                                   comparison->passed ? "passed" : "FAILED", error_text(comparison->error))});
    }
  }
}

}  // namespace

std::string to_table(const Report& report) {
  std::vector<Names> summary;
  add_totals(report, summary);
  for (const OperatorReport& op : report.operators) add_details(op, summary);
  add_tensors(report, summary);
  return fmt::format("{} on {}: {} tiles at {} MHz{}\n\n{}\n{}", printable(report.workload),
                     printable(report.arch.name), with_separators(report.arch.tiles.count),
                     report.arch.clock_mhz, report.timing_only ? ", timing only" : "", operator_table(report),
                     aligned_columns(summary, 2));
}

}  // namespace tilesim
