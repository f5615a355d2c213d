#include "models/rtl/array/array_case.hpp"

#include <fmt/format.h>

#include <array>

#include "isa/accesses.hpp"
#include "isa/numerics/units.hpp"
#include "models/arch/loader.hpp"
#include "models/cost/array_cost.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/rtl/instruction_case.hpp"
#include "models/rtl/units/unit.hpp"
#include "support/lazy_memory.hpp"

namespace tilesim {
namespace {

constexpr std::array operand_names{"input", "filter"};

/// Runs one job on the bench, without contention for DRAM.
void run_alone(const Architecture& arch, const ArrayJob& job, std::byte* memory, ArrayBench& bench,
               std::optional<int64_t> traced_cycle = std::nullopt) {
  bench.begin_job(job, memory);
  if (traced_cycle) bench.trace_up_to(*traced_cycle);
  const auto book = [&](bool /*writes*/, int64_t /*address*/, const BurstPart& part) {
    return added_streaming_cycles(arch, part, arch.array.bus_bytes) + arch.dram_latency_cycles();
  };
  for (ArrayCounters ignored; bench.run_cycle(book, ignored);) {
  }
}

std::string settings_text(const Architecture& arch) {
  const ArrayConfig& array = arch.array;
  return fmt::format(
      "settings: [clock_mhz={}, dram.gb_per_s={}, dram.latency_ns={}, vanilla.rows={}, vanilla.cols={},\n"
      "           vanilla.bus_bytes={}, vanilla.step_cycles={}, vanilla.input_buffer_kib={},\n           "
      "vanilla.filter_buffer_kib={}, vanilla.result_buffer_kib={}, vanilla.dataflow={}]\n",
      arch.clock_mhz, arch.dram.gb_per_s, arch.dram.latency_ns, array.rows, array.cols, array.bus_bytes,
      array.step_cycles, array.buffer_kib[0], array.buffer_kib[1], array.buffer_kib[2],
      array.dataflow() == Dataflow::weight_stationary ? "ws" : "os");
}

std::string case_text(const Architecture& arch, const CosimOptions& options, const ArrayJob& job,
                      const std::byte* memory) {
  std::string text = fmt::format("version: 1\nunit: array\n{}{}job: {}\n", sources_yaml(options.sources),
                                 settings_text(arch), instruction_text(Section::Kind::host, job));
  for (size_t operand = 0; memory != nullptr && operand < operand_names.size(); ++operand) {
    text += fmt::format("{}: {}\n", operand_names.at(operand),
                        bytes_text(accesses_of(job).read.at(operand).bytes(), memory));
  }
  return text;
}

ArrayJob read_job(const Yaml& line, const ArrayConfig& array) {
  constexpr std::string_view expected = "one array instruction, with a number as its scale";
  const Operation operation = read_instruction(Section::Kind::host, line, expected);
  const auto* job = std::get_if<ArrayJob>(&operation);
  if (job == nullptr || job->work.scale.in_memory) line.fail_expecting(expected);
  check_rtl_implements(array, job->work);
  for (const ArrayOperand operand : array_operands) {
    if (bank_bytes_needed(*job, operand) > bank_bytes(array, operand)) {
      line.fail("a block of the job does not fit its bank");
    }
  }
  return *job;
}

}  // namespace

void report_array_failure(const Architecture& arch, const CosimOptions& options, const ArrayBench& bench,
                          std::byte* memory, const RtlFailure& failure) {
  const ArrayJob& job = bench.job();
  const std::string files =
      save_failure(options.failure_folder, case_text(arch, options, job, memory),
                   [&](const std::filesystem::path& waveform) {
                     ArrayBench traced(arch, *job.work.input.format, options.sources, waveform);
                     run_alone(arch, job, memory, traced, bench.job_cycle());
                   });
  throw Mismatch(
      fmt::format("vanilla_top, in cycle {} of its job: {}\n{}", bench.job_cycle(), failure.what(), files));
}

CosimCounts replay_array_case(const Yaml& root, const std::filesystem::path& file, CosimOptions options) {
  check_file_version(root);
  root.allow_only({"version", "unit", "sources", "settings", "job", "input", "filter"});
  if (options.sources.empty()) options.sources = read_paths(root, "sources", file);
  Names settings;
  for (const Yaml& setting : root.at("settings").as_list()) settings.push_back(setting.as_text());
  const Architecture arch = load_architecture("vanilla", settings);
  const ArrayJob job = read_job(root.at("job"), arch.array);
  const Accesses accesses = accesses_of(job);
  const LazyMemory memory(bytes_touched(job));
  for (size_t operand = 0; operand < operand_names.size(); ++operand) {
    if (const Yaml* hex = root.find(operand_names.at(operand))) {
      read_bytes(*hex, accesses.read.at(operand).bytes(), memory.data());
    }
  }
  ArrayBench bench(arch, *job.work.input.format, options.sources);
  try {
    run_alone(arch, job, memory.data(), bench);
  } catch (const RtlFailure& failure) {
    report_array_failure(arch, options, bench, memory.data(), failure);
  }
  return {.compared = bench.compared(), .cycles = bench.cycles()};
}

}  // namespace tilesim
