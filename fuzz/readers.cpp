// Defines a libFuzzer target for each file reader. TILESIM_READER names the one to run, and scripts/fuzz runs
// them all.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "isa/io/npy.hpp"
#include "isa/io/npz.hpp"
#include "isa/loops.hpp"
#include "isa/text/text.hpp"
#include "isa/verify/races.hpp"
#include "isa/verify/verifier.hpp"
#include "models/arch/loader.hpp"
#include "support/input_files.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/import/load.hpp"

namespace tilesim {
namespace {

/// Puts the bytes in an in-memory file that the readers find under this name.
std::string as_file(const std::string& name, std::string_view bytes) {
  static std::map<std::string, int> descriptors;
  if (!descriptors.contains(name)) descriptors[name] = memfd_create("input", 0);
  const int descriptor = descriptors[name];
  ensure(
      ftruncate(descriptor, 0) == 0 && pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
      "the input can be written");
  forget_located_inputs();
  substitute_input(name, "/proc/self/fd/" + std::to_string(descriptor));
  return name;
}

void check_whole(const Tensor& tensor) {
  ensure(std::ssize(tensor.bytes) == tensor.type.bytes(), "a tensor has the bytes of its type");
}

void read_workload_file(const std::string& name, std::string_view bytes) {
  for (const Value& value : load_workload(as_file(name, bytes), {}).values) {
    ensure(value.type.elements() >= 0, "each value has a type");
    if (value.data) check_whole(value.data.read());
  }
}

/// The input is a config and an index, each followed by a zero byte, and then the only shard.
void read_model_folder(std::string_view bytes) {
  for (const char* name : {"model/config.json", "model/model.safetensors.index.json"}) {
    const size_t end = std::min(bytes.find('\0'), bytes.size());
    as_file(name, bytes.substr(0, end));
    bytes.remove_prefix(std::min(end + 1, bytes.size()));
  }
  as_file("model/shard", bytes);
  for (const Value& value : load_workload("model", {.tokens = 3}).values) {
    if (as_written(value).data) check_whole(as_written(value).data.read());
  }
}

void read_program_text(std::string_view text) {
  const Program program = parse_program(text, "input");
  RaceDetector races;
  for (const Section& section : program.sections) {
    // A valid loop may take longer to unroll than the fuzzer allows.
    if (run_count(section.instructions) > 4096) return;
    const Section runs{section.kind, section.name, unrolled(section.instructions)};
    verify(runs, {16, 1 << 16, 1 << 20});
    races.check(runs);
    const std::string written = to_text(section);
    try {
      ensure(to_text(parse_program(header_text({}) + written, "again").sections.at(0)) == written,
             "a program's text is stable");
    } catch (const Error& error) {
      throw std::logic_error(error.what());
    }
  }
}

using Reader = void (*)(std::string_view bytes);

Reader chosen_reader() {
  const std::map<std::string_view, Reader> readers{
      {"npy", [](std::string_view bytes) { check_whole(parse_npy(bytes, "input")); }},
      {"npz",
       [](std::string_view bytes) {
         check_whole(parse_npz(bytes, {"x", "labels"}, "input").at("x"));
       }},
      {"tflite", [](std::string_view bytes) { read_workload_file("input.tflite", bytes); }},
      {"onnx", [](std::string_view bytes) { read_workload_file("input.onnx", bytes); }},
      {"csv", [](std::string_view bytes) { read_workload_file("input.csv", bytes); }},
      {"workload", [](std::string_view bytes) { read_workload_file("input.yaml", bytes); }},
      {"huggingface", read_model_folder},
      {"architecture",
       [](std::string_view bytes) {
         load_architecture(as_file(bytes.starts_with('[') ? "input.cfg" : "input.yaml", bytes));
       }},
      {"program", read_program_text}};
  const char* name = std::getenv("TILESIM_READER");  // NOLINT(concurrency-mt-unsafe): nothing here sets one.
  return readers.at(name != nullptr ? name : "");
}

}  // namespace
}  // namespace tilesim

/// Refusing an input is correct. Any other exception is a bug, as is anything that the sanitizers find.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tilesim::Reader read = tilesim::chosen_reader();
  try {
    read({reinterpret_cast<const char*>(data), size});
  } catch (const tilesim::Error& error) {
    tilesim::ensure(error.status() != tilesim::ExitStatus::internal_error, error.what());
  }
  return 0;
}
