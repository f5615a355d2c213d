#include "sim/cosim/unit_check.hpp"

#include <fmt/format.h>

#include "isa/numerics/units.hpp"
#include "sim/report/json.hpp"
#include "sim/report/metrics.hpp"

namespace tilesim {
namespace {

using Visit = std::function<void(const Batch&)>;

UnitReport check_batches(const RtlUnit& unit, const CosimOptions& options,
                         const std::function<void(const Visit&)>& generate) {
  UnitBench bench(unit, options);
  ClassCounts coverage;
  NamedCounts suites;
  try {
    generate([&](const Batch& batch) {
      const std::vector<Answer> answers = bench.run(batch.cases, batch.stall_key);
      for (size_t i = 0; i < answers.size(); ++i) coverage.add(classes_of(batch.cases[i], answers[i]));
      if (suites.empty() || suites.back().first != batch.suite) suites.emplace_back(batch.suite, 0);
      suites.back().second += std::ssize(answers);
    });
  } catch (const Mismatch&) {
    // The findings have its text.
  }
  const UnitFindings& findings = bench.findings();
  UnitReport report = report_of(unit.design.top, findings.counts, options);
  report.suites = suites;
  report.coverage = coverage.listed(possible_classes(unit));
  report.handshakes = bench.handshakes();
  report.mismatch = findings.first_mismatch;
  report.mismatch_classes = findings.mismatches.listed();
  report.waived_classes = findings.waived.listed(read_waivers(unit));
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

UnitReport report_of(const std::string& top, const CosimCounts& counts, const CosimOptions& options) {
  UnitReport report{top, counts};
  CycleWatch watch(options);
  watch.add(top, counts.cycles);
  if (const auto warning = watch.warning()) report.counts.warnings.push_back(*warning);
  return report;
}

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
    unit["waived"] = report.counts.waived;
    unit["mismatch_classes"] = counts_json(report.mismatch_classes);
    unit["waived_classes"] = counts_json(report.waived_classes);
    unit["warnings"] = report.counts.warnings;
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
    add_rows("waived", report.waived_classes, rows);
    // After a mismatch only its kind matters, and the message has that of a single one.
    if (report.mismatch) rows.clear();
    if (report.counts.mismatches > 1) add_rows("mismatches", report.mismatch_classes, rows);
    tables.push_back(fmt::format("{}: {}\n{}", printable(report.top), cosim_text(report.counts),
                                 aligned_columns(rows, 2)));
  }
  return joined(tables, "\n");
}

}  // namespace tilesim
