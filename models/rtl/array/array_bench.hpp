#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "isa/array_registers.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/array_counters.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/rtl/array/array_checker.hpp"
#include "models/rtl/cosim.hpp"
#include "models/rtl/rtl_model.hpp"

namespace tilesim {

/// Both throw an InputError that names any feature that the RTL does not implement.
void check_rtl_implements(const ArrayConfig& array);
void check_rtl_implements(const ArrayConfig& array, const Convolve& work);

/// Simulates the accelerator's RTL one cycle at a time, together with its bus and a checker.
class ArrayBench {
 public:
  /// Sends DRAM a beat now, as a part of its burst. Returns the cycles until the beat arrives.
  using Booking = std::function<int64_t(bool writes, int64_t address, const BurstPart& part)>;

  /// The bench runs jobs on integers or on floats, as `operands` are.
  ArrayBench(const Architecture& arch, const Format& operands,
             const std::vector<std::filesystem::path>& sources, const std::filesystem::path& waveform = {});

  /// Writes the registers, each in one cycle within the host's access time, and starts the job. If `memory`
  /// is null, the RTL computes on zeros.
  void begin_job(const ArrayJob& job, std::byte* memory);
  /// Returns false at the interrupt, without running the cycle. Throws an RtlFailure.
  bool run_cycle(const Booking& book, ArrayCounters& counters);

  const ArrayJob& job() const { return job_; }
  int64_t job_cycle() const { return model_.cycle() - start_cycle_; }
  TimedCycles cycles() const { return {model_cycles_, job_cycle()}; }
  /// Returns the number of results compared in the current job.
  int64_t compared() const { return checker_ ? checker_->compared() : 0; }
  void trace_up_to(int64_t job_cycle) { model_.trace_up_to(start_cycle_ + job_cycle); }

 private:
  struct Answer {
    int64_t cycle;
    std::vector<std::byte> data;  ///< An answer without data confirms a store.
  };

  void write_register(size_t index, int64_t value);
  void serve_request(const Booking& book, ArrayCounters& counters);
  void take_request(ArrayCounters& counters);
  void answer();
  void count(ArrayCounters& counters);

  const Architecture& arch_;
  RtlModel model_;
  Port clock_, register_write_, register_index_, register_input_, register_output_, interrupt_;
  Port valid_, ready_, operand_, last_, address_, bytes_, write_data_, read_valid_, read_data_, write_done_;
  Port launch_, folding_, streaming_;
  ArrayJob job_;
  std::optional<ArrayChecker> checker_;
  int64_t start_cycle_ = 0;
  int64_t model_cycles_ = 0;
  int64_t burst_bytes_ = 0;
  std::optional<int64_t> grant_cycle_;  ///< The request that DRAM is serving is granted in this cycle.
  bool has_loaded_ = false;             ///< It says whether the current phase has issued a load.
  std::deque<Answer> answers_;
};

}  // namespace tilesim
