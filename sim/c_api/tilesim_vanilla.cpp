#include "sim/c_api/tilesim_vanilla.h"

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "models/arch/loader.hpp"
#include "sim/session/session.hpp"
#include "support/messages.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/table.hpp"

namespace tilesim {
namespace {

struct Call {
  const char* function;
  const Format& format;
  const void* input;
  const void* filter;
  void* result;
  int filters;
  int width;
  int height;
  int channels;
  int kernel_height;
  int kernel_width;
};

Graph graph_of(const Call& call) {
  const Location where{call.function};
  if (call.input == nullptr || call.filter == nullptr || call.result == nullptr) {
    throw InputError(where, "a pointer is null");
  }
  if (std::min({call.filters, call.width, call.height, call.channels, call.kernel_height,
                call.kernel_width}) < 1) {
    throw InputError(where, "every size must be at least 1");
  }
  Graph graph;
  graph.add({"ifmap", {&call.format, {1, call.channels, call.height, call.width}}, Role::input, where});
  graph.add({"weights",
             {&call.format, {call.filters, call.channels, call.kernel_height, call.kernel_width}},
             Role::constant,
             where});
  for (const Value& value : graph.values) check_shape_limits(value.type.shape, value.name, where);
  const auto centred = [](int kernel) {
    return WindowAttributes{.padding_before = kernel / 2, .padding_after = (kernel - 1) / 2};
  };
  const ConvAttributes conv{.window = {centred(call.kernel_height), centred(call.kernel_width)}};
  Operator op("result", where, meaning_of(conv), {0, 1});
  op.hints.unit = Unit::array;
  graph.outputs = {append(graph, std::move(op))};
  return graph;
}

Architecture chosen_architecture() {
  const char* name = std::getenv("TILESIM_ARCH");  // NOLINT(concurrency-mt-unsafe): the mutex is held.
  Architecture arch = load_architecture(name != nullptr && *name != 0 ? name : TILESIM_DEFAULT_ARCH);
  if (!arch.has_array) throw InputError({"TILESIM_ARCH"}, arch.name + " has no array");
  for (const std::string& warning : arch.warnings) print_message("warning", warning);
  return arch;
}

/// Runs the convolution, and returns the cycles that it took. All calls share one machine, because SystemC
/// elaborates only once in a process. The machine and its architecture are never destroyed, so that the
/// caller's destructors and exit handlers can still use them.
int64_t run_call(const Call& call) {
  const Graph graph = graph_of(call);
  static const Architecture& arch = *new Architecture(chosen_architecture());
  Session session(graph, arch, {});
  for (const auto& [id, data] : {std::pair(0, call.input), {1, call.filter}}) {
    const auto* bytes = static_cast<const std::byte*>(data);
    session.graph().values[id].data = Tensor{graph.type_of(id), {bytes, bytes + graph.type_of(id).bytes()}};
  }
  // The machine is built only now, so that a call that is refused leaves the caller's SystemC as it was.
  static Machine& machine = *new Machine(arch, false);
  session.load(machine);
  int64_t cycles = 0;
  session.run(0, [&](const Section&, const SectionCounters& counters) { cycles += counters.cycles; });
  const Tensor result = session.read_output(graph.outputs.front());
  std::memcpy(call.result, result.bytes.data(), result.bytes.size());
  return cycles;
}

std::mutex turn;
int64_t cycles_so_far = 0;

int convolve(const Call& call) {
  const std::lock_guard lock(turn);
  try {
    cycles_so_far += run_call(call);
    return 0;
  } catch (const std::exception&) {
    print_message("error", current_error().what());
    return -1;
  }
}

}  // namespace
}  // namespace tilesim

// NOLINTBEGIN(readability-non-const-parameter): TVM declares the pointers without const.
int my_ai_hw_conv2dnchw(float* ifmap, float* weights, float* result, int oc, int iw, int ih, int ic, int kh,
                        int kw) {
  return tilesim::convolve(
      {"my_ai_hw_conv2dnchw", tilesim::formats::float32, ifmap, weights, result, oc, iw, ih, ic, kh, kw});
}

int my_ai_hw_conv2dnchw_int8(int8_t* ifmap, int8_t* weights, int32_t* result, int oc, int iw, int ih, int ic,
                             int kh, int kw) {
  return tilesim::convolve(
      {"my_ai_hw_conv2dnchw_int8", tilesim::formats::int8, ifmap, weights, result, oc, iw, ih, ic, kh, kw});
}
// NOLINTEND(readability-non-const-parameter)

int64_t tilesim_vanilla_cycles() {
  const std::lock_guard lock(tilesim::turn);
  return tilesim::cycles_so_far;
}
