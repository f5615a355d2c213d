#pragma once

#include <cstddef>
#include <optional>

#include "models/rtl/rtl_model.hpp"
#include "models/rtl/tile/matrix_design.hpp"

namespace tilesim {

struct MatrixOutcome {
  int64_t cycles = 0;    ///< These leave out the cycles that pass while software has its turn.
  int64_t compared = 0;  ///< A partial counts once, although each pass's is compared.
};

/// Runs an instruction on a model of matrix_design(), from a reset, and plays the software that feeds it. The
/// run ends early if the instruction faults on a scale. Throws an RtlFailure.
MatrixOutcome run_matrix_unit(RtlModel& model, const MatrixSetup& setup, const Matrix& matrix,
                              std::byte* sram, std::optional<int64_t> traced_cycle = std::nullopt);

}  // namespace tilesim
