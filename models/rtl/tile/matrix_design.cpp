#include "models/rtl/tile/matrix_design.hpp"

#include <fmt/format.h>

#include <numeric>

#include "models/cost/compute_cost.hpp"
#include "models/rtl/units/own_units.hpp"

namespace tilesim {
namespace {

/// Partials go through SRAM after each weight block, so the record's groups and intervals must end there.
std::optional<std::string> order_lacked(const MacRecord& mac, const Matrix& matrix) {
  if (!mac.is_chained()) {
    if (mac.run_length(matrix.block_inputs) == matrix.block_inputs) return std::nullopt;
    return "a promotion interval other than the weight block";
  }
  if (matrix.block_inputs % mac.terms != 0) return "groups of terms that span weight blocks";
  return std::nullopt;
}

}  // namespace

MatrixSetup setup_for(const TileConfig& tiles, const Matrix& matrix) {
  const SoftwareCycles software = matrix_software_cycles(tiles, matrix);
  return {tiles.workers,
          tiles.sram_latency_cycles,
          tiles.weight_load_bytes,
          mode_of(tiles, matrix)->slots_per_position,
          software.launch,
          software.passes / pass_count(matrix),
          tiles.mac.record_for(*matrix.input_format, *matrix.weight_format),
          tiles.input_load_bytes > 0 || tiles.pass_positions > 0 || tiles.position_block > 1};
}

std::optional<std::string> matrix_unit_lacks(const MatrixSetup& setup, const Matrix& matrix) {
  constexpr int64_t most_macs_per_cycle = 1024;
  if (matrix.is_encoded()) return "packed or scaled operands";
  if (setup.has_limited_feed) return "input_load_bytes, pass_positions and position_block";
  if (matrix.lanes.are_used()) return "the lane kernel of small groups";
  for (const Format* format : {matrix.input_format, matrix.weight_format}) {
    if (!own_format_code(*format)) return std::string(format->name);
  }
  if (matrix.input_format->bits != matrix.weight_format->bits) return "operands of two widths";
  if (auto lacked = order_lacked(setup.mac, matrix)) return lacked;
  if (auto lacked = dot_unit_lacks(setup.mac, matrix.block_inputs)) return lacked;
  if (std::gcd(matrix.block_inputs, matrix.block_outputs) % setup.slots_per_position != 0) {
    return "a slots_per_position that does not divide both sides of the block";
  }
  if (matrix.block_inputs * matrix.block_outputs > most_macs_per_cycle * setup.slots_per_position) {
    return fmt::format("more than {} products a cycle", with_separators(most_macs_per_cycle));
  }
  return std::nullopt;
}

bool has_wide_chain(const MacRecord& mac, const Matrix& matrix) {
  return mac.is_chained() && !mac.sum_format && matrix.partials_format != &formats::float32;
}

RtlDesign matrix_design(const MatrixSetup& setup, const Matrix& matrix,
                        const std::vector<std::filesystem::path>& sources) {
  const int64_t row_bytes = matrix.block_inputs * matrix.weight_format->bytes();
  const int64_t port_bytes = std::min(setup.weight_load_bytes, row_bytes * matrix.block_outputs);
  const int64_t word_bytes = std::gcd(port_bytes, row_bytes);
  RtlDesign design{sources, "matrix_unit", mac_parameters(setup.mac, matrix.block_inputs)};
  for (const auto& [name, value] :
       {std::pair<const char*, int64_t>{"OperandWidth", matrix.input_format->bits},
        {"PartialWidth", matrix.partials_format->bits},
        {"BlockInputs", matrix.block_inputs},
        {"BlockOutputs", matrix.block_outputs},
        {"Slots", setup.slots_per_position},
        {"Workers", setup.workers},
        {"SramLatency", setup.sram_latency_cycles},
        {"WeightWords", port_bytes / word_bytes},
        {"WeightWordBytes", word_bytes}}) {
    design.parameters[name] = std::to_string(value);
  }
  return design;
}

int64_t pass_count(const Matrix& matrix) {
  const MatrixShape& n = matrix.shape;
  return n.groups * n.out_blocks * n.in_blocks * n.taps();
}

Matrix pass_of(const Matrix& matrix, int64_t index) {
  const MatrixShape& n = matrix.shape;
  const int64_t x = index % n.kernel_columns;
  const int64_t y = index % n.taps() / n.kernel_columns;
  const int64_t in_block = index / n.taps() % n.in_blocks;
  const int64_t channel = index / n.taps() / n.in_blocks % n.out_blocks * matrix.block_outputs;
  const int64_t group = index / n.taps() / n.in_blocks / n.out_blocks;
  const int64_t skipped_bytes = in_block * matrix.block_inputs * matrix.input_format->bytes();
  const auto move = [](Strided& operand, const Shape& steps, int64_t bytes) {
    operand.address.offset += std::inner_product(steps.begin(), steps.end(), operand.strides.begin(), bytes);
  };
  Matrix pass = matrix;
  pass.shape = {.batch = n.batch, .rows = n.rows, .columns = n.columns};
  pass.accumulate = matrix.accumulate || index % (n.taps() * n.in_blocks) > 0;
  move(pass.input, {group, 0, 0, 0, y, x}, skipped_bytes);
  move(pass.weights, {group, channel, y, x}, skipped_bytes);
  move(pass.partials, {group}, channel * matrix.partials_format->bytes());
  if (pass.scale.in_memory) move(*pass.scale.in_memory, {group, channel, in_block}, 0);
  return pass;
}

int64_t position_address(const Matrix& pass, const Strided& operand, int64_t position) {
  const MatrixShape& n = pass.shape;
  return operand.address.offset + position / n.columns / n.rows * operand.strides[1] +
         position / n.columns % n.rows * operand.strides[2] + position % n.columns * operand.strides[3];
}

}  // namespace tilesim
