#include "models/rtl/tile/matrix_units.hpp"

#include <algorithm>
#include <utility>

#include "models/cost/compute_cost.hpp"
#include "models/rtl/instruction_case.hpp"
#include "models/rtl/tile/matrix_case.hpp"

namespace tilesim {

RtlMatrixUnits::RtlMatrixUnits(const TileConfig& tiles, bool timing_only, CosimOptions options,
                               CosimCounts& counts)
    : tiles_(tiles), timing_only_(timing_only), options_(std::move(options)), counts_(counts) {}

bool RtlMatrixUnits::run(const Matrix& matrix, std::byte* sram) {
  const auto decline = [&](const std::string& reason) {
    add_once(counts_.warnings, "some matrix instructions are not in rtl_cycles, because " + reason);
    return false;
  };
  const auto is_matrix_unit = [](const std::filesystem::path& file) { return file.stem() == "matrix_unit"; };
  if (!options_.sources.empty() && std::ranges::none_of(options_.sources, is_matrix_unit)) {
    return decline("--rtl-sources has no matrix_unit.sv");
  }
  const MatrixSetup setup = setup_for(tiles_, matrix);
  if (const auto lacked = matrix_unit_lacks(setup, matrix)) {
    return decline("the RTL matrix_unit does not implement " + *lacked);
  }
  const RtlDesign design = matrix_design(setup, matrix, options_.sources);
  RtlModel& model = models_.try_emplace(design.parameters, design).first->second;
  // Each pass of a wide chain is checked and timed on a copy, because the sums of the passes are not the
  // model's.
  const bool gives_results = !has_wide_chain(setup.mac, matrix);
  std::vector<std::byte> copy(sram, sram + (gives_results ? 0 : bytes_touched(matrix)));
  const MatrixOutcome outcome =
      check_matrix_unit(model, setup, matrix, gives_results ? sram : copy.data(), options_);
  if (gives_results && !timing_only_) counts_.compared += outcome.compared;
  counts_.cycles += {matrix_hardware_cycles(tiles_, matrix), outcome.cycles};
  return gives_results;
}

}  // namespace tilesim
