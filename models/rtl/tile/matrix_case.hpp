// A case file holds one matrix instruction, and can be replayed without the rest of the machine.
#pragma once

#include <filesystem>

#include "models/rtl/cosim.hpp"
#include "models/rtl/tile/matrix_bench.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// Does the same as run_matrix_unit(), but turns a failure into a Mismatch, with a case file and a waveform.
MatrixOutcome check_matrix_unit(RtlModel& model, const MatrixSetup& setup, const Matrix& matrix,
                                std::byte* sram, const CosimOptions& options);

/// Runs the instruction of a case file, or throws a Mismatch. Only its results are compared.
CosimCounts replay_matrix_case(const Yaml& root, const std::filesystem::path& file, CosimOptions options);

}  // namespace tilesim
