// A case file holds one job of the accelerator, and can be replayed without the rest of the machine.
#pragma once

#include <filesystem>

#include "models/rtl/array/array_bench.hpp"
#include "models/rtl/cosim.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// Reports a job that failed on `bench`. Unless `memory` is null, it must still hold the job's operands.
[[noreturn]] void report_array_failure(const Architecture& arch, const CosimOptions& options,
                                       const ArrayBench& bench, std::byte* memory, const RtlFailure& failure);

/// Runs the job of a case file. Throws a Mismatch if it fails.
CosimCounts replay_array_case(const Yaml& root, const std::filesystem::path& file, CosimOptions options);

}  // namespace tilesim
