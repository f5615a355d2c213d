#include "models/cost/energy.hpp"

#include <cmath>

#include "isa/accesses.hpp"
#include "models/cost/area.hpp"

namespace tilesim {
namespace {

double bytes_of(const Access& access) { return real(element_count(access.shape)) * real(access.item_bytes); }

Joules from_pj(const Joules& picojoules) {
  Joules energy;
  energy.add(picojoules, 1e-12);
  return energy;
}

}  // namespace

EnergyModel::EnergyModel(const Architecture& arch)
    : arch_(arch), table_(arch.energy), area_mm2_(area_of(arch).total()) {}

double EnergyModel::mac_pj(const MacRecord& mac, const Format& inputs, const Format& weights,
                           int64_t depth) const {
  if (!inputs.is_float()) return table_.int8_mac_pj;
  const MacWidths widths = mac_widths(mac, inputs, weights, depth);
  return table_.multiply_pj + widths.bit_pairs * table_.multiply_pj_per_bit_pair +
         widths.adder_bits * table_.add_pj_per_bit;
}

double EnergyModel::sram_pj_per_byte(int64_t kib) const {
  return table_.sram_pj_per_byte + table_.sram_pj_per_byte_root_kib * std::sqrt(real(kib));
}

/// Each weight block is loaded once. Each position then reads its inputs, and reads and writes its partials.
Joules EnergyModel::matrix_pj(const Matrix& matrix) const {
  const Format& inputs = *matrix.input_format;
  const Format& weights = *matrix.weight_format;
  const int64_t depth = matrix.block_inputs * matrix.lanes.taps;
  const double macs = real(matrix.issued_macs());
  const double sums = macs / real(depth);
  const double first_sums = real(matrix.shape.groups * matrix.shape.m()) * real(matrix.out_channels());
  const double bytes =
      macs / real(matrix.shape.m()) * real(weights.bytes()) +
      macs / real(matrix.block_outputs * matrix.lanes.taps) * real(inputs.bytes()) +
      (2 * sums - (matrix.accumulate ? 0 : first_sums)) * real(matrix.partials_format->bytes());
  Joules energy;
  energy[EnergyPart::mac] =
      macs * mac_pj(arch_.tiles.mac.record_for(inputs, weights), inputs, weights, depth) +
      sums * (matrix.partials_format->fraction_bits + 1) * table_.add_pj_per_bit;
  energy[EnergyPart::sram] = bytes * sram_pj_per_byte(arch_.tiles.sram_kib);
  return energy;
}

Joules EnergyModel::vector_pj(const Operation& operation, bool computes) const {
  const Accesses accesses = accesses_of(operation);
  double read_bytes = 0;
  for (const Access& access : accesses.read) {
    read_bytes += bytes_of(access.operand == "table" ? accesses.written : access);
  }
  Joules energy;
  energy[EnergyPart::sram] =
      (read_bytes + bytes_of(accesses.written)) * sram_pj_per_byte(arch_.tiles.sram_kib);
  if (computes) energy[EnergyPart::vector] = read_bytes * table_.vector_pj_per_byte;
  return energy;
}

Joules EnergyModel::of_instruction(const Operation& operation, int64_t cycles) const {
  Joules energy = dispatch(
      operation, [&](const Matrix& matrix) { return matrix_pj(matrix); },
      [&](const OneOf<Fill, Copy> auto&) { return vector_pj(operation, false); },
      [&](const OneOf<Cast, MatrixEpilogue, Map, Reduce, Lookup, Transform> auto&) {
        return vector_pj(operation, true);
      },
      [](const OneOf<Sync, Transfer, Wait, Convolve, ArrayJob> auto&) -> Joules {
        unreachable("one tile runs the instruction");
      });
  energy[EnergyPart::control] = real(cycles) * table_.busy_tile_pj_per_cycle;
  return from_pj(energy);
}

/// Each receiver of a multicast is charged as if the message were its own.
Joules EnergyModel::of_transfers(int64_t delivered_bytes, int ends_in_sram) const {
  // The wire length is the mean Manhattan distance between two points on a square chip.
  const double mean_distance_mm = 2 * std::sqrt(area_mm2_) / 3;
  const double bytes = real(delivered_bytes);
  Joules energy;
  energy[EnergyPart::sram] = ends_in_sram * bytes * sram_pj_per_byte(arch_.tiles.sram_kib);
  energy[EnergyPart::exchange] = bytes * mean_distance_mm * table_.wire_pj_per_byte_mm;
  return from_pj(energy);
}

Joules EnergyModel::of_array(const ArrayJob& job, const ArrayCounters& counters) const {
  const Convolve& work = job.work;
  const ArrayConfig& array = arch_.array;
  const double macs = real(counters.issued_macs);
  // A streamed tensor moves one word per row or column each cycle. A stationary one moves once per fold.
  const double along_rows = macs / real(array.cols);
  const double along_cols = macs / real(array.rows);
  const auto once_a_fold = [&](int64_t streamed, int64_t block) {
    return macs * real(ceil_div(streamed, std::min(block, streamed))) / real(streamed);
  };
  std::array words{along_rows, along_cols, once_a_fold(work.k(), job.blocking.k)};
  if (array.dataflow() == Dataflow::weight_stationary) {
    words = {along_rows, once_a_fold(work.m(), job.blocking.m), 2 * along_cols};
  }
  if (array.dataflow() == Dataflow::input_stationary) {
    words = {once_a_fold(work.n, job.blocking.n), along_rows, 2 * along_cols};
  }
  const std::array word_bytes{work.input.format->bytes(), work.filter.format->bytes(), sum_bytes};
  Joules energy;
  energy[EnergyPart::mac] = macs * mac_pj({}, *work.input.format, *work.filter.format, 1);
  for (size_t operand = 0; operand < words.size(); ++operand) {
    energy[EnergyPart::sram] +=
        (words.at(operand) * real(word_bytes.at(operand)) + real(counters.bytes.at(operand))) *
        sram_pj_per_byte(array.buffer_kib.at(operand));
  }
  return from_pj(energy);
}

Joules EnergyModel::of_the_rest(int64_t cycles, int64_t host_cycles, int64_t dram_bytes,
                                int64_t link_bytes) const {
  Joules energy;
  energy[EnergyPart::dram] =
      real(dram_bytes) * table_.dram_pj_per_byte + real(link_bytes) * table_.host_link_pj_per_byte;
  energy[EnergyPart::host] =
      real(host_cycles) * arch_.host.clock_mhz / arch_.clock_mhz * table_.host_pj_per_cycle;
  energy[EnergyPart::idle] = arch_.seconds(cycles) * area_mm2_ * table_.idle_mw_per_mm2 * 1e9;
  return from_pj(energy);
}

}  // namespace tilesim
