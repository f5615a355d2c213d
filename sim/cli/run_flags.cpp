#include "sim/cli/run_flags.hpp"

#include <limits>

namespace tilesim {

std::vector<Flag> with_run_flags(std::vector<Flag> before, const std::vector<Flag>& after) {
  before.insert(
      before.end(),
      {{"set", "KEY=VALUE", "override a key of the architecture", true},
       {"timing-only", "", "run the same program without data; the cycles are the same"},
       {"no-reference", "", "skip the float64 evaluation, and so the error figures"},
       {"threads", "N", "host threads (default: all cores); results do not depend on it"},
       {"seed", "N", "for tensors without given values (default: 0)"},
       {"batch", "N", "the first axis of the inputs"},
       {"input", "[NAME=]FILE.npy", "values for a tensor; without names, for the inputs in order", true}});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

RunOptions read_run_flags(const Arguments& arguments) {
  return {.workload = arguments.operand(0),
          .arch = arguments.required("arch"),
          .settings = arguments.all("set"),
          .timing_only = arguments.has("timing-only"),
          .reference = !arguments.has("no-reference"),
          .seed = static_cast<uint64_t>(
              arguments.integer("seed", 0, std::numeric_limits<int64_t>::max()).value_or(0)),
          .inputs = arguments.all("input"),
          .batch = arguments.integer("batch", 1, most_tensor_elements)};
}

int read_threads(const Arguments& arguments) {
  return static_cast<int>(arguments.integer("threads", 1, 4096).value_or(0));
}

}  // namespace tilesim
