#include <fmt/core.h>

#include "sim/cli/commands.hpp"
#include "sim/cli/run_flags.hpp"
#include "sim/run.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"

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

const Format* format_of(const Arguments& arguments, const std::string& flag) {
  const std::optional<std::string> name = arguments.text(flag);
  return name ? &format_named(*name, Arguments::location(flag)) : nullptr;
}

RunOptions options_of(const Arguments& arguments) {
  check_combinations(arguments);
  RunOptions options = read_run_flags(arguments);
  options.expected = arguments.all("expect");
  options.min_sqnr_db = arguments.real("min-sqnr");
  options.fuses = !arguments.has("no-fusion");
  options.format = format_of(arguments, "format");
  options.weight_format = format_of(arguments, "weight-format");
  options.partials = format_of(arguments, "partials");
  options.save_folder = arguments.text("save");
  options.save_all = arguments.has("save-all");
  options.dump_program = arguments.text("dump-program");
  options.program = arguments.text("program");
  return options;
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

Report run_with_progress(const RunOptions& options) {
  const ProgressBar bar;
  return run_workload(options);
}

ExitStatus run(const Arguments& arguments) {
  const RunOptions options = options_of(arguments);
  set_host_threads(read_threads(arguments));
  // The report's place is tried first, so that a long run is not lost to a typing mistake. It may be in the
  // folder.
  if (options.save_folder) make_folder(*options.save_folder);
  const std::optional<std::string> json_path = arguments.text("json");
  if (json_path && json_path != "-") const OutputFile trial(*json_path);

  const Report report = run_with_progress(options);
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
  return {"run",
          "Simulate a preset, or a YAML, ONNX, TFLite or SCALE-Sim file: cycles, memory and numerical error.",
          {"WORKLOAD"},
          with_run_flags(
              {{"arch", "ARCH", "the architecture: a file or a preset's name (required)"}},
              {{"format", "FORMAT", "convert a float workload; FP8 gets calibrated scales"},
               {"weight-format", "FORMAT", "another format for the weights of the matrix operators"},
               {"partials", "FORMAT", "the partial sums of every matrix operator"},
               {"no-fusion", "", "run each operator on its own"},
               {"save", "DIR", "write each output as .npy"},
               {"save-all", "", "with --save, also each operator's result"},
               {"json", "FILE", "write the report as JSON; with '-', to stdout instead of the table"},
               {"expect", "[NAME=]FILE.npy", "compare an output with a file, and exit with 1 if they differ",
                true},
               {"min-sqnr", "DB", "with --expect, accept this signal-to-noise ratio or better"},
               {"dump-program", "FILE", "write the program as text"},
               {"program", "FILE", "run this program on the workload's tensors instead of compiling"}}),
          run};
}

}  // namespace tilesim
