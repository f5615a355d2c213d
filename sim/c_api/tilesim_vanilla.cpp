#include "sim/c_api/tilesim_vanilla.h"

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>

#include "models/arch/loader.hpp"
#include "models/machine/machine.hpp"
#include "support/messages.hpp"
#include "workloads/compiler/compiler.hpp"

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
  graph.values = {{"ifmap", {&call.format, {1, call.channels, call.height, call.width}}, Role::input, where},
                  {"weights",
                   {&call.format, {call.filters, call.channels, call.kernel_height, call.kernel_width}},
                   Role::constant,
                   where}};
  for (const Value& value : graph.values) check_shape_limits(value.type.shape, value.name, where);
  const auto centred = [](int kernel) {
    return WindowAttributes{.padding_before = kernel / 2, .padding_after = (kernel - 1) / 2};
  };
  graph.append(
      {.name = "result",
       .location = where,
       .attributes = ConvAttributes{.window = {centred(call.kernel_height), centred(call.kernel_width)}},
       .inputs = {0, 1},
       .unit = Unit::array});
  graph.outputs = {graph.operators.front().result};
  return graph;
}

Architecture chosen_architecture() {
  const char* name = std::getenv("TILESIM_ARCH");  // NOLINT(concurrency-mt-unsafe): under the mutex.
  Architecture arch = load_architecture(name != nullptr && *name != 0 ? name : TILESIM_DEFAULT_ARCH);
  if (!arch.has_array) throw InputError({"TILESIM_ARCH"}, arch.name + " has no array");
  for (const std::string& warning : arch.warnings) print_message("warning", warning);
  return arch;
}

/// One machine for all calls, because a process elaborates once.
class Device {
 public:
  Device() : arch_(chosen_architecture()) {}

  /// Returns the cycles.
  int64_t run(const Graph& graph, const Call& call) {
    const Compiler compiler(graph, arch_);
    // Only now, so that a call that is refused leaves the caller's SystemC as it was.
    Machine& machine = machine_ ? *machine_ : machine_.emplace(arch_, false);
    const std::vector<DramTensor>& tensors = compiler.dram_tensors();
    machine.resize_dram(dram_bytes_of(tensors));
    const auto place_of = [&](ValueId id) { return machine.dram().data() + tensors[id].address; };
    std::memcpy(place_of(0), call.input, graph.type_of(0).bytes());
    std::memcpy(place_of(1), call.filter, graph.type_of(1).bytes());
    int64_t cycles = 0;
    for (size_t index = 0; index < compiler.section_count(); ++index) {
      cycles += machine.run(compiler.section(index)).cycles;
    }
    std::memcpy(call.result, place_of(2), graph.type_of(2).bytes());
    return cycles;
  }

 private:
  Architecture arch_;
  std::optional<Machine> machine_;
};

std::mutex turn;
int64_t cycles_so_far = 0;

int convolve(const Call& call) {
  const std::lock_guard lock(turn);
  try {
    const Graph graph = graph_of(call);
    // Never destroyed, so that the caller's own destructors and exit handlers may still call.
    static Device& device = *new Device;
    cycles_so_far += device.run(graph, call);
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
