#pragma once

#include <map>
#include <string>

#include "models/rtl/cosim.hpp"
#include "models/rtl/rtl_model.hpp"
#include "models/rtl/tile/matrix_design.hpp"

namespace tilesim {

/// Runs the tiles' matrix instructions on the timed RTL. A unit is Verilated when a mode first needs it.
class RtlMatrixUnits {
 public:
  RtlMatrixUnits(const TileConfig& tiles, bool timing_only, CosimOptions options, CosimCounts& counts);

  /// Executes the instruction, and counts its results and its cycles. Returns false if the results are still
  /// to be computed. If the RTL lacks something for the instruction, it only warns.
  bool run(const Matrix& matrix, std::byte* sram);

 private:
  const TileConfig& tiles_;
  bool timing_only_;
  CosimOptions options_;
  CosimCounts& counts_;
  std::map<VerilogValues, RtlModel> models_;  ///< The key is the design's parameters.
};

}  // namespace tilesim
