#include <malloc.h>

#include "sim/cli/commands.hpp"

int main(int argc, char** argv) {
  // Each layer allocates large arrays. By default their pages go back to the system, and the next one faults
  // them in.
  // NOLINTBEGIN(concurrency-mt-unsafe): No other thread has started yet.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
  return static_cast<int>(tilesim::execute_command_line({argv + 1, argv + argc}));
}
