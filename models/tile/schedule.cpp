#include "models/tile/schedule.hpp"

#include <fmt/format.h>

#include "isa/program.hpp"
#include "models/cost/compute_cost.hpp"

namespace tilesim {
namespace {

Activity activity_of(const Operation& operation) {
  return dispatch(
      operation, [](const Sync&) { return Activity::sync; },
      [](const Transfer&) { return Activity::exchange; },
      [](const OneOf<Fill, Copy> auto&) { return Activity::rearrange; },
      [](const OneOf<Cast, MatrixEpilogue, Map, Reduce, Lookup, Transform, Matrix> auto&) {
        return Activity::compute;
      },
      [](const OneOf<Convolve, ArrayJob> auto&) -> Activity {
        unreachable("only the host runs a whole convolution");
      });
}

void check_supported(const Section& section, size_t index, const TileConfig& tiles) {
  const Instruction& instruction = section.instructions[index];
  const auto* matrix = std::get_if<Matrix>(&instruction.operation);
  if (matrix == nullptr || mode_of(tiles, *matrix) != nullptr) return;
  raise_fault(section, index, instruction.tiles.front(),
              fmt::format("illegal instruction: the matrix unit has no mode for {} x {} with {} partials in "
                          "blocks of {} x {}",
                          matrix->input_format->name, matrix->weight_format->name,
                          matrix->partials_format->name, matrix->block_inputs, matrix->block_outputs));
}

}  // namespace

void decode(const Section& section, const TileConfig& tiles, Schedule& schedule) {
  schedule.section = &section;
  schedule.steps.clear();
  schedule.streams.resize(tiles.count);
  for (std::vector<uint32_t>& stream : schedule.streams) stream.clear();
  for (size_t index = 0; index < section.instructions.size(); ++index) {
    check_supported(section, index, tiles);
    const Instruction& instruction = section.instructions[index];
    schedule.steps.push_back({activity_of(instruction.operation),
                              instruction_cycles(tiles, instruction.operation),
                              mnemonic(instruction.operation)});
    for (const TileId tile : instruction.tiles) {
      schedule.streams[tile].push_back(static_cast<uint32_t>(index));
    }
  }
}

}  // namespace tilesim
