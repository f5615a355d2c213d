#include "sim/cli/commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "sim/cli/flags.hpp"

namespace tilesim {
namespace {

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h"; }

std::string overview(const std::vector<Command>& commands) {
  std::vector<Names> rows;
  rows.reserve(commands.size());
  for (const Command& command : commands) rows.push_back({"  " + command.name, command.summary});
  return fmt::format(
      "tilesim tells how long a workload takes on an accelerator, and which bits come out.\n\n"
      "usage: tilesim COMMAND ...\n\n{}\n"
      "tilesim COMMAND --help describes a command, and tilesim --version gives the version.\n"
      "tilesim list names the presets to start from.\n",
      aligned_columns(rows, 2));
}

std::string help(const Command& command) {
  Names usage{"usage: tilesim", command.name};
  usage.insert(usage.end(), command.operands.begin(), command.operands.end());
  if (!command.flags.empty()) usage.emplace_back("FLAGS");
  return fmt::format("{}\n\n{}\n{}{}", joined(usage, " "), command.summary, command.flags.empty() ? "" : "\n",
                     help_text(command.flags));
}

ExitStatus dispatch(const Names& words) {
  const std::vector<Command> commands{run_command(),  sweep_command(), eval_command(),  compare_command(),
                                      cast_command(), dot_command(),   cosim_command(), formats_command(),
                                      list_command(), show_command(),  point_command()};
  if (words.empty()) {
    std::fputs(overview(commands).c_str(), stderr);
    return ExitStatus::bad_input;
  }
  if (asks_for_help(words[0]) || words[0] == "help" || words[0] == "--version") {
    print_result(words[0] == "--version" ? "tilesim " TILESIM_VERSION "\n" : overview(commands));
    return ExitStatus::done;
  }
  Names names;
  for (const Command& command : commands) {
    if (names.emplace_back(command.name) != words[0]) continue;
    if (std::none_of(words.begin(), words.end(), asks_for_help)) {
      const Arguments arguments({words.begin() + 1, words.end()}, command.operands, command.flags);
      read_definitions(arguments);
      return command.run(arguments);
    }
    print_result(help(command));
    return ExitStatus::done;
  }
  throw InputError(unknown_name_message("command", words[0], names));
}

void report(const Error& error) {
  switch (error.status()) {
    case ExitStatus::comparison_failed:
      return print_lines("mismatch", error.what());
    case ExitStatus::device_fault:
      return print_message("device fault", error.what());
    case ExitStatus::internal_error:
      return print_message("internal error, please report it", error.what());
    case ExitStatus::done:
    case ExitStatus::bad_input:
    case ExitStatus::does_not_fit:
      return print_message("error", error.what());
  }
}

}  // namespace

void print_result(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output");
  }
}

ExitStatus execute_command_line(const Names& words) {
  try {
    return dispatch(words);
  } catch (const std::exception&) {
    const Error error = current_error();
    report(error);
    return error.status();
  }
}

}  // namespace tilesim
