#include "sim/cli/commands.hpp"

int main(int argc, char** argv) {
  return static_cast<int>(tilesim::execute_command_line({argv + 1, argv + argc}));
}
