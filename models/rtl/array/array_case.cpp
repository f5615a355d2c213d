#include "models/rtl/array/array_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "isa/accesses.hpp"
#include "isa/text/text.hpp"
#include "isa/verify/verifier.hpp"
#include "models/arch/loader.hpp"
#include "models/cost/array_cost.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/rtl/units/unit.hpp"
#include "support/lazy_memory.hpp"

namespace tilesim {
namespace {

constexpr std::array operand_names{"input", "filter"};

/// Runs one job on the bench, without contention for DRAM.
void run_alone(const Architecture& arch, const JobRegisters& registers, std::byte* memory, ArrayBench& bench,
               std::optional<int64_t> traced_cycle = std::nullopt) {
  for (size_t index = 0; index < job_register_count; ++index) {
    bench.write_register(index + 1, registers.at(index));
  }
  bench.write_register(0, 1);
  bench.begin_job(memory);
  if (traced_cycle) bench.trace_up_to(*traced_cycle);
  const auto book = [&](bool /*writes*/, int64_t /*address*/, int64_t before) {
    return added_streaming_cycles(arch, before, arch.array.bus_bytes) + arch.dram_latency_cycles();
  };
  for (ArrayCounters ignored; bench.run_cycle(book, ignored);) {
  }
}

std::string settings_text(const Architecture& arch) {
  const ArrayConfig& array = arch.array;
  return fmt::format(
      "settings: [clock_mhz={}, dram.gb_per_s={}, dram.latency_ns={}, vanilla.rows={}, vanilla.cols={},\n"
      "           vanilla.bus_bytes={}, vanilla.step_cycles={}, vanilla.input_buffer_kib={},\n           "
      "vanilla.filter_buffer_kib={}, vanilla.result_buffer_kib={}]\n",
      arch.clock_mhz, arch.dram.gb_per_s, arch.dram.latency_ns, array.rows, array.cols, array.bus_bytes,
      array.step_cycles, array.buffer_kib[0], array.buffer_kib[1], array.buffer_kib[2]);
}

std::string case_text(const Architecture& arch, const CosimOptions& options, const ArrayJob& job,
                      const std::byte* memory) {
  const std::string section = to_text({Section::Kind::host, "case", {{job}}});
  std::string text = fmt::format("version: 1\nunit: array\n{}{}job: {}\n", sources_yaml(options.sources),
                                 settings_text(arch), in_quotes(split(section, '\n').at(2)));
  for (size_t operand = 0; memory != nullptr && operand < operand_names.size(); ++operand) {
    const ByteRange range = accesses_of(job).read.at(operand).bytes();
    text += fmt::format("{}: \"", operand_names.at(operand));
    for (const std::byte* byte = memory + range.begin; byte < memory + range.end; ++byte) {
      fmt::format_to(std::back_inserter(text), "{:02x}", static_cast<int>(*byte));
    }
    text += "\"\n";
  }
  return text;
}

ArrayJob read_job(const Yaml& line, const ArrayConfig& array) {
  constexpr int64_t most_bytes = 1 << 30;
  const Section section = parse_program(header_text({}) + "section host \"case\"\n" + line.as_text(),
                                        to_string(line.location) + ", job")
                              .sections.front();
  const auto* job = section.instructions.size() == 1
                        ? std::get_if<ArrayJob>(&section.instructions.front().operation)
                        : nullptr;
  if (job == nullptr || job->work.scale.in_memory) {
    line.fail_expecting("one array instruction, with a number as its scale");
  }
  verify(section, {0, 0, most_bytes});
  check_rtl_implements(job->work);
  for (const ArrayOperand operand : array_operands) {
    if (bank_bytes_needed(*job, operand) > bank_bytes(array, operand)) {
      line.fail("a block of the job does not fit its bank");
    }
  }
  return *job;
}

void read_bytes(const Yaml& hex, const ByteRange& range, std::byte* memory) {
  const std::string& digits = hex.as_text();
  bool is_valid = std::ssize(digits) == 2 * (range.end - range.begin);
  for (size_t at = 0; is_valid && at < digits.size(); at += 2) {
    uint8_t byte = 0;
    is_valid = std::from_chars(&digits[at], &digits[at + 2], byte, 16).ptr == &digits[at + 2];
    memory[range.begin + at / 2] = std::byte{byte};
  }
  if (!is_valid) hex.fail_expecting(fmt::format("{} bytes in hexadecimal", range.end - range.begin));
}

}  // namespace

void report_array_failure(const Architecture& arch, const CosimOptions& options, const ArrayBench& bench,
                          std::byte* memory, const RtlFailure& failure) {
  report_mismatch(options.failure_folder,
                  fmt::format("vanilla_top, in cycle {} of its job: {}\n", bench.job_cycle(), failure.what()),
                  case_text(arch, options, from_registers(bench.registers()), memory),
                  [&](const std::filesystem::path& waveform) {
                    ArrayBench traced(arch, options.sources, waveform);
                    run_alone(arch, bench.registers(), memory, traced, bench.job_cycle());
                  });
}

int64_t replay_array_case(const Yaml& root, const std::filesystem::path& file, CosimOptions options) {
  check_file_version(root);
  root.allow_only({"version", "unit", "sources", "settings", "job", "input", "filter"});
  if (options.sources.empty()) options.sources = read_paths(root, "sources", file);
  Names settings;
  for (const Yaml& setting : root.at("settings").as_list()) settings.push_back(setting.as_text());
  const Architecture arch = load_architecture("vanilla", settings);
  const ArrayJob job = read_job(root.at("job"), arch.array);
  const Accesses accesses = accesses_of(job);
  const LazyMemory memory(std::max(
      {accesses.written.bytes().end, accesses.read.at(0).bytes().end, accesses.read.at(1).bytes().end}));
  for (size_t operand = 0; operand < operand_names.size(); ++operand) {
    if (const Yaml* hex = root.find(operand_names.at(operand))) {
      read_bytes(*hex, accesses.read.at(operand).bytes(), memory.data());
    }
  }
  ArrayBench bench(arch, options.sources);
  try {
    run_alone(arch, to_registers(job), memory.data(), bench);
  } catch (const RtlFailure& failure) {
    report_array_failure(arch, options, bench, memory.data(), failure);
  }
  return bench.compared();
}

}  // namespace tilesim
