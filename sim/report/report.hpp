// What a run found. docs/commands.md defines every figure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/arch/architecture.hpp"
#include "models/cost/array_counters.hpp"
#include "models/cost/breakdown.hpp"
#include "models/cost/itemized.hpp"
#include "models/cost/timeline.hpp"
#include "models/rtl/cosim.hpp"
#include "workloads/compiler/decision.hpp"
#include "workloads/graph/graph.hpp"
#include "workloads/reference/error_measures.hpp"
#include "workloads/reference/range_use.hpp"

namespace tilesim {

struct Performance {
  int64_t cycles = 0;
  Breakdown breakdown;
  int64_t macs = 0;
  int64_t issued_macs = 0;
  int64_t useful_macs = 0;   ///< Of the algorithm that ran.
  double useful_cycles = 0;  ///< What the useful products would take at their unit's peak rate.
  int64_t dram_read_bytes = 0;
  int64_t dram_written_bytes = 0;
  int64_t exchanged_bytes = 0;
  Joules energy;

  double utilization() const;
  Performance& operator+=(const Performance& other);
};

struct WinogradReport {
  int64_t tile = 0;
  WinogradScales scales;
};

/// How a calibration differs from another.
struct CalibrationChange {
  int64_t moved_bins = 0;
  double largest = 0;  ///< Of the absolute changes in the prediction, as is the mean.
  double mean = 0;
};

struct CalibrationReport {
  int64_t clamped = 0;
  std::optional<CalibrationChange> change;
};

/// Where an operator's error comes from. Each part is noise over signal, in energy.
struct Diagnosis {
  double operand_rounding = 0;
  std::optional<double> accumulation;  ///< None where it cannot be told apart from the output's rounding.
  double output_rounding = 0;
  std::array<std::optional<RangeUse>, 2> operands;  ///< Of a matrix operator on floats.
  std::optional<RangeUse> result;
};

struct OperatorErrors {
  ErrorMeasures own;  ///< Given the operands that it got.
  ErrorMeasures cumulative;
  std::optional<Diagnosis> diagnosis;
};

struct OperatorReport {
  std::string name;
  std::string kind;
  TensorType type;
  Performance performance;
  int64_t tiles = 0;
  Unit unit = Unit::tiles;
  std::string_view bound;            ///< What it has most of.
  const Format* partials = nullptr;  ///< Of a matrix operator, as it ran.
  std::optional<ArrayCounters> array;
  std::optional<Decision> decision;
  std::string slow_path;  ///< As slow_path_of() gives it.
  std::optional<Quantization> quantization;
  std::optional<int64_t> log2_scale;
  std::array<std::optional<int64_t>, 2> operand_scales;  ///< If a conversion narrowed them.
  Shape weight_scales;  ///< Instead of the second, if each output channel has its own.
  std::optional<int64_t> cast_scale;
  std::vector<FusedOperator> fused;
  const Format* operands = nullptr;  ///< Of a matrix operator's first factor.
  std::optional<OperatorErrors> errors;
  std::optional<WinogradReport> winograd;
  std::optional<CalibrationReport> calibration;
  std::vector<std::string> files;  ///< One for each result, if they are saved.
};

struct InputReport {
  std::string name;
  TensorType type;
  Role role = Role::input;
  bool seeded = false;
  std::string hash;                    ///< Empty if a timing-only run never made the values.
  std::optional<ErrorMeasures> error;  ///< Of converting the given values.
  std::optional<Quantization> quantization;
};

struct Comparison {
  std::string file;
  ErrorMeasures error;
  bool passed = false;
};

struct RankedValue {
  int64_t index = 0;
  double value = 0;
};

struct OutputReport {
  std::string name;
  TensorType type;
  std::optional<Quantization> quantization;
  std::optional<ErrorMeasures> error;  ///< Of the whole graph up to here.
  std::optional<Comparison> comparison;
  std::vector<RankedValue> largest;
  std::string file;
};

/// What a page and a trace show beside the report's figures.
struct Profile {
  struct SectionSpan {
    std::string name;
    int64_t cycles = 0;
  };

  Timeline timeline;
  std::vector<SectionSpan> sections;  ///< One after another, with the loads and the stores.
  std::vector<int64_t> tile_bytes;    ///< That the run ever used.
};

struct Report {
  std::string workload;
  Architecture arch;
  uint64_t seed = 0;
  bool timing_only = false;
  Performance total;
  int64_t io_cycles = 0;
  int64_t peak_tile_bytes = 0;
  std::vector<InputReport> inputs;
  std::vector<OperatorReport> operators;
  std::vector<OutputReport> outputs;
  std::optional<Profile> profile;
  std::optional<CosimCounts> cosim;
  /// What ended the run, whose report then has only the operators before.
  std::optional<std::string> mismatch;
  std::optional<std::string> first_nan;  ///< The first operator whose result has one.
  std::vector<std::string> warnings;

  double seconds() const { return arch.seconds(total.cycles); }
  double power_watts() const { return total.cycles > 0 ? total.energy.total() / seconds() : 0; }
};

/// One for each cause, with its operators.
Names slow_path_messages(const Report& report);

std::string to_json(const Report& report);
std::string to_json(const Architecture& arch);

/// For a person to read. Warnings are not in it.
std::string to_table(const Report& report);

}  // namespace tilesim
