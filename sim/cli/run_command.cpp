#include <fmt/core.h>

#include <limits>

#include "sim/cli/commands.hpp"
#include "sim/run.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"

namespace tilesim {
namespace {

void check_combinations(const Arguments& arguments) {
  for (const auto& [flag, needed] : {std::pair{"save-all", "save"}, {"min-sqnr", "expect"}}) {
    if (arguments.has(flag) && !arguments.has(needed)) {
      throw InputError(fmt::format("--{} needs --{}", flag, needed));
    }
  }
  for (const auto& [flag, rival] :
       {std::pair{"timing-only", "save"}, {"timing-only", "expect"}, {"program", "partials"}}) {
    if (arguments.has(flag) && arguments.has(rival)) {
      throw InputError(fmt::format("--{} does not go with --{}", rival, flag));
    }
  }
}

RunOptions options_of(const Arguments& arguments) {
  check_combinations(arguments);
  const std::optional<std::string> partials = arguments.text("partials");
  return {.workload = arguments.operand(0),
          .arch = arguments.required("arch"),
          .settings = arguments.all("set"),
          .timing_only = arguments.has("timing-only"),
          .reference = !arguments.has("no-reference"),
          .seed = static_cast<uint64_t>(
              arguments.integer("seed", 0, std::numeric_limits<int64_t>::max()).value_or(0)),
          .inputs = arguments.all("input"),
          .expected = arguments.all("expect"),
          .min_sqnr_db = arguments.real("min-sqnr"),
          .partials = partials ? &format_named(*partials, Arguments::location("partials")) : nullptr,
          .save_folder = arguments.text("save"),
          .save_all = arguments.has("save-all"),
          .dump_program = arguments.text("dump-program"),
          .program = arguments.text("program")};
}

ExitStatus report_comparisons(const Report& report) {
  ExitStatus status = ExitStatus::done;
  for (const OutputReport& output : report.outputs) {
    if (!output.comparison || output.comparison->passed) continue;
    const ErrorMeasures& error = output.comparison->error;
    print_message("comparison failed", fmt::format("'{}' differs from {} in {} of {} values, SQNR {:.2f} dB",
                                                   output.name, output.comparison->file, error.mismatches,
                                                   output.type.elements(), error.sqnr_db.value()));
    status = ExitStatus::comparison_failed;
  }
  return status;
}

ExitStatus run(const Arguments& arguments) {
  const RunOptions options = options_of(arguments);
  set_host_threads(static_cast<int>(arguments.integer("threads", 1, 4096).value_or(0)));
  // The report's place is tried first, so that a long run is not lost to a typing mistake. It may be in the
  // folder.
  if (options.save_folder) make_folder(*options.save_folder);
  const std::optional<std::string> json_path = arguments.text("json");
  if (json_path && json_path != "-") const OutputFile trial(*json_path);

  const Report report = run_workload(options);
  if (json_path && json_path != "-") {
    OutputFile file(*json_path);
    file.write(to_json(report));
    file.commit();
  }
  print_result(json_path == "-" ? to_json(report) : to_table(report));
  for (const std::string& warning : report.warnings) print_message("warning", warning);
  return report_comparisons(report);
}

}  // namespace

Command run_command() {
  return {
      "run",
      "Simulate a workload, given as a file or a preset's name: cycles, memory and numerical error.",
      {"WORKLOAD"},
      {{"arch", "ARCH", "the architecture: a file or a preset's name (required)"},
       {"set", "KEY=VALUE", "override a key of the architecture", true},
       {"timing-only", "", "run the same program without data; the cycles are the same"},
       {"no-reference", "", "skip the float64 evaluation, and so the error figures"},
       {"threads", "N", "host threads (default: all cores); results do not depend on it"},
       {"seed", "N", "for tensors without given values (default: 0)"},
       {"input", "[NAME=]FILE.npy", "values for a tensor; without names, for the inputs in order", true},
       {"partials", "FORMAT", "the partial sums of every matrix operator"},
       {"save", "DIR", "write each output as .npy"},
       {"save-all", "", "with --save, also each operator's result"},
       {"json", "FILE", "write the report as JSON; with '-', to stdout instead of the table"},
       {"expect", "[NAME=]FILE.npy", "compare an output with a file, and exit with 1 if they differ", true},
       {"min-sqnr", "DB", "with --expect, accept this signal-to-noise ratio or better"},
       {"dump-program", "FILE", "write the program as text"},
       {"program", "FILE", "run this program on the workload's tensors instead of compiling"}},
      run};
}

}  // namespace tilesim
