// The hardware, as data. keys.cpp gives each field its key, unit, range and meaning.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/numerics/format.hpp"
#include "isa/numerics/mac.hpp"

namespace tilesim {

/// The software around the matrix unit. A slot is one turn of a worker.
struct KernelOverheads {
  int64_t launch_cycles = 0;
  int64_t in_block_cycles = 0;
  int64_t out_block_cycles = 0;
  int64_t kernel_row_cycles = 0;
  int64_t pass_cycles = 0;
  int64_t worker_slots = 0;
  int64_t row_slots = 0;
  int64_t row_of_one_slots = 0;
  int64_t row_of_two_slots = 0;
  bool clears_partials = false;
};

/// One pairing of operand and partials formats that the matrix unit offers.
struct MatrixMode {
  std::string name;
  std::vector<const Format*> operands;
  const Format* partials = nullptr;
  int64_t block_inputs = 0;
  int64_t units_per_output = 0;
  int64_t slots_per_position = 0;
  KernelOverheads pointwise;
  KernelOverheads windowed;

  bool takes(const Format& format) const;
  int64_t operand_bytes() const { return operands.front()->bytes(); }
};

struct VectorUnit {
  int64_t bytes_per_cycle = 0;
  int64_t fill_launch_cycles = 0;
  int64_t copy_launch_cycles = 0;
  int64_t cast_launch_cycles = 0;
  double casts_8_16_per_cycle = 0;
  double casts_16_32_per_cycle = 0;
  double casts_8_32_per_cycle = 0;
  double other_casts_per_cycle = 0;
  int64_t reduce_launch_cycles = 0;
  int64_t reduce_vector_bytes = 0;
  int64_t reduce_vector_slots = 0;
  int64_t reduce_term_slots = 0;
  int64_t map_launch_cycles = 0;
  int64_t division_slots = 0;
  int64_t transcendental_slots = 0;
  int64_t float64_slots = 0;
  int64_t float64_division_slots = 0;
  int64_t float64_transcendental_slots = 0;
  int64_t lookup_slots = 0;
  int64_t patch_slots = 0;
  double patch_store_slots = 0;
};

struct TileConfig {
  int64_t count = 0;
  int64_t sram_kib = 0;
  int64_t runtime_bytes = 0;
  int64_t instruction_bytes = 0;
  int64_t workers = 0;
  int64_t sram_latency_cycles = 0;
  int64_t matrix_units = 0;
  int64_t weight_load_bytes = 0;
  const MacUnit* mac = nullptr;
  std::vector<MatrixMode> modes;
  VectorUnit vector;

  int64_t sram_bytes() const { return sram_kib * 1024; }
  int64_t slot_cycles() const { return std::max(workers, sram_latency_cycles); }
  int64_t block_outputs(const MatrixMode& mode) const;
  double macs_per_cycle(const MatrixMode& mode) const;

  /// Null if the matrix unit has no such mode.
  const MatrixMode* find_mode(const Format& input, const Format& weights, const Format& partials) const;
};

struct ExchangeConfig {
  double bytes_per_cycle = 0;
  int64_t latency_cycles = 0;
  int64_t sync_cycles = 0;
  int64_t word_bytes = 0;
  int64_t shortest_run_cycles = 0;
  int64_t message_cycles = 0;
  int64_t descriptor_bytes = 0;
};

struct ChannelConfig {
  double gb_per_s = 0;
  double latency_ns = 0;
};

struct HostConfig {
  double gather_ns = 0;
};

struct Architecture {
  std::string name;
  std::string description;
  double clock_mhz = 0;
  TileConfig tiles;
  ExchangeConfig exchange;
  ChannelConfig dram;
  ChannelConfig host_link;
  HostConfig host;

  double seconds(int64_t cycles) const { return static_cast<double>(cycles) / (clock_mhz * 1e6); }

  /// Rounded up to whole cycles of the tiles' clock.
  int64_t cycles_of_ns(double nanoseconds) const;

  /// A multiply-accumulate counts as two operations.
  double peak_tflops(const MatrixMode& mode) const;
};

}  // namespace tilesim
