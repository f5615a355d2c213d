#pragma once

#include <string>
#include <vector>

#include "sim/cli/arguments.hpp"
#include "support/messages.hpp"

namespace tilesim {

struct Command {
  std::string name;
  std::string summary;
  Names operands;
  std::vector<Flag> flags;
  ExitStatus (*run)(const Arguments& arguments);
};

Command run_command();
Command sweep_command();
Command point_command();
Command compare_command();
Command cast_command();
Command cosim_command();
Command dot_command();
Command eval_command();
Command formats_command();
Command list_command();
Command show_command();

/// Prints a result to stdout. All other output goes through print_message().
void print_result(const std::string& text);

/// Runs the command that `words` gives: the command line without the program's name. Never throws.
ExitStatus execute_command_line(const Names& words);

}  // namespace tilesim
