// This file fits the RTL matrix unit to a chip's mode, and cuts an instruction into the unit's passes.
#pragma once

#include <optional>
#include <string>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"
#include "models/rtl/verilate.hpp"

namespace tilesim {

/// Holds what the unit and its bench need besides the instruction.
struct MatrixSetup {
  int64_t workers = 1;
  int64_t sram_latency_cycles = 1;
  int64_t weight_load_bytes = 1;
  int64_t slots_per_position = 1;
  /// By the model, software takes these cycles before the first pass, and after each pass.
  int64_t software_launch_cycles = 0;
  int64_t software_pass_cycles = 0;
  MacRecord mac;
  bool has_limited_feed = false;  ///< The tiles set one of the three keys that slow the way of the positions.
};

/// The tiles must have a mode for the instruction.
MatrixSetup setup_for(const TileConfig& tiles, const Matrix& matrix);

/// Returns what the instruction needs that matrix_unit lacks, or nothing if that can run it.
std::optional<std::string> matrix_unit_lacks(const MatrixSetup& setup, const Matrix& matrix);
/// The model keeps such a sum from pass to pass, whereas the unit rounds it to the partials in SRAM.
bool has_wide_chain(const MacRecord& mac, const Matrix& matrix);
RtlDesign matrix_design(const MatrixSetup& setup, const Matrix& matrix,
                        const std::vector<std::filesystem::path>& sources);

int64_t pass_count(const Matrix& matrix);
/// Returns the instruction that does the work of one weight block.
Matrix pass_of(const Matrix& matrix, int64_t index);
/// Returns the address of one position of a pass, in its input or its partials.
int64_t position_address(const Matrix& pass, const Strided& operand, int64_t position);

}  // namespace tilesim
