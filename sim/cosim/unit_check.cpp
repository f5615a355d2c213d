#include "sim/cosim/unit_check.hpp"

#include <fmt/format.h>

#include "isa/numerics/units.hpp"
#include "models/rtl/units/coverage.hpp"
#include "sim/report/json.hpp"
#include "sim/report/metrics.hpp"

namespace tilesim {
namespace {

using Visit = std::function<void(const Batch&)>;

UnitReport check_batches(const RtlUnit& unit, const CosimOptions& options,
                         const std::function<void(const Visit&)>& generate) {
  UnitBench bench(unit, options.failure_folder);
  Coverage coverage(unit);
  UnitReport report{unit.design.top};
  try {
    generate([&](const Batch& batch) {
      const std::vector<Answer> answers = bench.run(batch.cases, batch.stall_key);
      for (size_t i = 0; i < answers.size(); ++i) coverage.add(batch.cases[i], answers[i]);
      if (report.suites.empty() || report.suites.back().first != batch.suite) {
        report.suites.emplace_back(batch.suite, 0);
      }
      report.suites.back().second += std::ssize(answers);
    });
  } catch (const Mismatch& mismatch) {
    report.mismatch = mismatch.what();
    report.counts.mismatches = 1;
  }
  report.counts.compared = bench.agreed() + report.counts.mismatches;
  report.coverage = coverage.counts();
  report.handshakes = bench.handshakes();
  return report;
}

NamedCounts named(const HandshakeCounts& counts) {
  return {{"all", counts.cycles},
          {"input_idle", counts.idle_cycles},
          {"input_refused", counts.refused_cycles},
          {"result_held", counts.held_cycles}};
}

Json counts_json(const NamedCounts& counts) {
  Json json = Json::object();
  for (const auto& [name, count] : counts) json[std::string(name)] = count;
  return json;
}

void add_rows(const std::string& heading, const NamedCounts& counts, std::vector<Names>& rows) {
  for (const auto& entry : counts) {
    rows.push_back({&entry == counts.data() ? "  " + heading : "", std::string(entry.first),
                    with_separators(entry.second)});
  }
}

}  // namespace

UnitReport check_unit(const RtlUnit& unit, const SuitePlan& plan, const CosimOptions& options) {
  return check_batches(unit, options, [&](const Visit& visit) { for_each_batch(unit, plan, visit); });
}

UnitReport replay_case(const RtlUnit& unit, const UnitCase& task, const CosimOptions& options) {
  constexpr size_t repeats = 500;
  return check_batches(unit, options, [&](const Visit& visit) {
    visit({"alone", {&task, 1}});
    // Alternate the case with zeros, so that a result that arrives in the wrong slot is noticed.
    std::vector<UnitCase> cases(repeats, task);
    for (size_t i = 1; i < cases.size(); i += 2) cases[i].a.assign(task.a.size(), cases[i].c = 0);
    visit({"with stalls", cases, 0});
  });
}

std::string to_json(const std::vector<UnitReport>& reports) {
  Json json{{"version", 1}, {"tilesim", TILESIM_VERSION}, {"units", Json::array()}};
  for (const UnitReport& report : reports) {
    Json& unit = json["units"].emplace_back(Json{{"top", report.top}});
    unit.update(cosim_json(report.counts));
    if (report.mismatch) unit["first_mismatch"] = *report.mismatch;
    unit["suites"] = counts_json(report.suites);
    unit["coverage"] = counts_json(report.coverage);
    unit["cycles"] = counts_json(named(report.handshakes));
  }
  return dumped(json);
}

std::string to_table(const std::vector<UnitReport>& reports) {
  Names tables;
  for (const UnitReport& report : reports) {
    std::vector<Names> rows;
    add_rows("cases", report.suites, rows);
    add_rows("coverage", report.coverage, rows);
    if (report.handshakes.cycles > 0) add_rows("cycles", named(report.handshakes), rows);
    tables.push_back(fmt::format("{}: {}\n{}", printable(report.top), cosim_text(report.counts),
                                 report.mismatch ? "" : aligned_columns(rows, 2)));
  }
  return joined(tables, "\n");
}

}  // namespace tilesim
