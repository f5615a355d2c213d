#include "models/cost/energy.hpp"

#include <cmath>

#include "isa/accesses.hpp"
#include "isa/array_steps.hpp"
#include "models/cost/area.hpp"
#include "models/cost/array_cost.hpp"

namespace tilesim {
namespace {

double bytes_of(const Access& access) { return real(element_count(access.shape)) * real(access.item_bytes); }

/// Returns what one element of an operand takes, with its share of the scales.
double bytes_of(const Format& unit_format, const Encoding& encoding, int64_t row_length) {
  return (code_bits(unit_format, encoding) + table_bits(encoding, row_length)) / 8;
}

Joules from_pj(const Joules& picojoules) {
  Joules energy;
  energy.add(picojoules, 1e-12);
  return energy;
}

}  // namespace

EnergyModel::EnergyModel(const Architecture& arch)
    : arch_(arch), table_(arch.energy), area_mm2_(area_of(arch).total()) {}

double EnergyModel::mac_pj(const MacRecord& mac, const Format& inputs, const Format& weights,
                           const Format& partials, int64_t depth) const {
  const MacWidths widths = mac_widths(mac, inputs, weights, partials, depth);
  if (inputs.element().is_float() || weights.element().is_float()) {
    return table_.multiply_pj + widths_pj(widths);
  }
  // Jouppi's int8 product takes seven tenths of it. That share is assumed to follow the multiplier's size.
  const double size = widths.bit_pairs / (formats::int8.bits * formats::int8.bits);
  return table_.int8_mac_pj * (1 - 0.7 * (1 - size));
}

double EnergyModel::widths_pj(const MacWidths& widths) const {
  return widths.bit_pairs * table_.multiply_pj_per_bit_pair + widths.adder_bits * table_.add_pj_per_bit;
}

double EnergyModel::scaling_pj(const Encoding& input, const Encoding& weights, int64_t run) const {
  const Format& scale = *(input.has_scales() ? input : weights).tables[Table::scales].format;
  return widths_pj(promotion_widths(scale, run));
}

double EnergyModel::widening_pj(const Format& unit_format, const Encoding& encoding) const {
  return is_widened(unit_format, encoding) ? real(unit_format.bytes()) * table_.vector_pj_per_byte : 0;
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
  const double weights_read = macs / real(matrix.shape.m());
  const double inputs_read = macs / real(matrix.block_outputs * matrix.lanes.taps);
  const int64_t row_length = matrix.in_channels();
  const double first_sums = real(matrix.shape.groups * matrix.shape.m()) * real(matrix.out_channels());
  const double bytes =
      weights_read * bytes_of(weights, matrix.weight_encoding, row_length) +
      inputs_read * bytes_of(inputs, matrix.input_encoding, row_length) +
      (2 * sums - (matrix.accumulate ? 0 : first_sums)) * real(matrix.partials_format->bytes());
  Joules energy;
  energy[EnergyPart::mac] = macs * mac_pj(arch_.tiles.mac.record_for(inputs, weights), inputs, weights,
                                          *matrix.partials_format, depth) +
                            sums * significand_bits(*matrix.partials_format) * table_.add_pj_per_bit;
  if (matrix.promotes_with_scales()) {
    energy[EnergyPart::mac] += macs * scaling_pj(matrix.input_encoding, matrix.weight_encoding,
                                                 std::min(depth, terms_at_one_scale(matrix, matrix.shape)));
  }
  energy[EnergyPart::vector] =
      weights_read * widening_pj(weights, matrix.weight_encoding) +
      real(matrix.shape.groups * matrix.shape.m() * row_length) * widening_pj(inputs, matrix.input_encoding);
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
      [&](const OneOf<Cast, BlockCast, MatrixEpilogue, Map, Reduce, Lookup, Transform> auto&) {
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
  const double along_rows = macs / real(array.cols) * real(job.blocking.groups);
  const double along_cols = macs / real(array.rows);
  const auto once_a_fold = [&](int64_t streamed, int64_t block) {
    return macs * real(ceil_div(streamed, std::min(block, streamed))) / real(streamed);
  };
  std::array words{along_rows, along_cols, once_a_fold(work.k(), job.blocking.k)};
  // A unit that takes several terms at once passes on one sum for them.
  const double sums = along_cols / std::ceil(rate_of(array, work));
  if (array.dataflow() == Dataflow::weight_stationary) {
    words = {along_rows, once_a_fold(work.m(), job.blocking.m), 2 * sums};
  }
  if (array.dataflow() == Dataflow::input_stationary) {
    words = {once_a_fold(work.n, job.blocking.n), along_rows, 2 * sums};
  }
  const std::array word_bytes{bytes_of(*work.input.format, work.input_encoding, work.channels),
                              bytes_of(*work.filter.format, work.filter_encoding, work.channels),
                              real(sum_bytes)};
  Joules energy;
  energy[EnergyPart::mac] =
      macs * mac_pj(array.mac.record_for(*work.input.format, *work.filter.format), *work.input.format,
                    *work.filter.format, formats::float32, array.rows);
  if (work.promotes_with_scales()) {
    energy[EnergyPart::mac] += macs * scaling_pj(work.input_encoding, work.filter_encoding,
                                                 promotes_in_runs(work) ? run_channels(work) : work.k());
  }
  energy[EnergyPart::mac] += words[0] * widening_pj(*work.input.format, work.input_encoding) +
                             words[1] * widening_pj(*work.filter.format, work.filter_encoding);
  for (size_t operand = 0; operand < words.size(); ++operand) {
    energy[EnergyPart::sram] +=
        (words.at(operand) * word_bytes.at(operand) + real(counters.bytes.at(operand))) *
        sram_pj_per_byte(array.buffer_kib.at(operand));
  }
  // The stage's operands pass through the result bank.
  energy[EnergyPart::sram] += 2 * real(counters.bytes.back()) * sram_pj_per_byte(array.buffer_kib.back()) +
                              real(counters.buffered_bytes) * sram_pj_per_byte(array.activation_buffer_kib);
  energy[EnergyPart::vector] =
      real(counters.stage_cycles) * real(array.output_stage.lanes * sum_bytes) * table_.vector_pj_per_byte;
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
