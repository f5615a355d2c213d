// One job of the accelerator as a file, which runs without the rest of the machine.
#pragma once

#include <filesystem>

#include "models/rtl/array/array_bench.hpp"
#include "models/rtl/cosim.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// For a job that has failed on this bench, with its operands still in memory, if there is any.
[[noreturn]] void report_array_failure(const Architecture& arch, const CosimOptions& options,
                                       const ArrayBench& bench, std::byte* memory, const RtlFailure& failure);

/// Runs the job of a file that was written there. Returns the results that it compared, or throws a Mismatch.
int64_t replay_array_case(const Yaml& root, const std::filesystem::path& file, CosimOptions options);

}  // namespace tilesim
