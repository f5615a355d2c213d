#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <filesystem>
#include <set>
#include "sim/cli/commands.hpp"
#include "sim/cli/run_flags.hpp"
#include "sim/compare/table.hpp"

namespace tilesim {
namespace {

/// A flag may be repeated, and hold several names between commas. A file's name is left whole.
Names listed(const Arguments& arguments, const std::string& flag) {
  Names names;
  for (const std::string& value : arguments.all(flag)) {
    std::error_code error;
    const bool is_file = flag == "arch" && std::filesystem::exists(value, error);
    for (const std::string_view name : is_file ? std::vector{std::string_view(value)} : split(value, ',')) {
      if (name.empty()) {
        throw InputError(Arguments::location(flag), fmt::format("'{}' has an empty name", value));
      }
      names.emplace_back(name);
    }
  }
  return names;
}

std::vector<const Format*> listed_formats(const Arguments& arguments, const std::string& flag) {
  std::vector<const Format*> formats;
  for (const std::string& name : listed(arguments, flag)) {
    formats.push_back(&format_named(name, Arguments::location(flag)));
    if (!formats.back()->is_float()) {
      throw InputError(Arguments::location(flag), name + " is not a float format");
    }
  }
  return formats;
}

void show_progress(const Cell& cell) {
  if (isatty(STDERR_FILENO) != 0) {
    print_message("running", joined({cell.layer, cell.arch, cell.format, cell.algorithm}, " "));
  }
}

ExitStatus compare(const Arguments& arguments) {
  const ComparePlan plan{read_run_flags(arguments),
                         listed(arguments, "arch"),
                         listed_formats(arguments, "format"),
                         listed_formats(arguments, "partials"),
                         listed(arguments, "algorithm"),
                         arguments.all("layer"),
                         read_threads(arguments)};
  const std::vector<Cell> cells = run_cells(plan, show_progress);
  if (std::none_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.figures.has_value(); })) {
    throw Error(cells.front().failure.value());
  }
  print_result(arguments.has("csv") ? to_csv(cells) : to_markdown(cells));
  std::set<std::string> printed;
  for (const Cell& cell : cells) {
    for (const std::string& warning : cell.warnings) {
      if (printed.insert(warning).second) print_message("warning", warning);
    }
  }
  return ExitStatus::done;
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Run each layer of a workload alone, in several ways, and tabulate time, MACs, memory and error.",
          {"WORKLOAD"},
          with_run_flags(
              {{"arch", "A,B", "architectures: files or presets' names (required)", true},
               {"algorithm", "A,B", "for convolutions: direct, winograd, winograd2, winograd4, auto", true},
               {"format", "A,B", "formats for the operands; FP8 gets calibrated scales", true},
               {"partials", "A,B", "formats for the partial sums", true},
               {"layer", "NAME", "only this operator", true},
               {"csv", "", "print CSV instead of Markdown"}},
              {}),
          compare};
}

}  // namespace tilesim
