#include "models/rtl/tile/matrix_bench.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/execute/execute.hpp"
#include "models/rtl/tile/matrix_sram.hpp"
#include "models/rtl/units/own_units.hpp"

namespace tilesim {
namespace {

/// Plays the workers, who take equal parts of each pass's positions and offer them a round at a time.
class Workers {
 public:
  Workers(const RtlModel& model, const Matrix& matrix, int64_t count)
      : matrix_(matrix),
        count_(count),
        rounds_(ceil_div(matrix.shape.m(), count)),
        valid_(model.input("round_valid_i")),
        ready_(model.output("round_ready_o")),
        workers_(model.input("round_workers_i")),
        inputs_(model.input("round_inputs_i")),
        partials_(model.input("round_partials_i")),
        ends_pass_(model.input("round_ends_pass_i")) {
    valid_.set(0);
  }

  void offer() const {
    const int64_t round = taken_ % rounds_;
    valid_.set(taken_ < rounds_ * pass_count(matrix_) ? 1 : 0);
    if (valid_.get() == 0) return;
    const Matrix pass = pass_of(matrix_, taken_ / rounds_);
    ends_pass_.set(round + 1 == rounds_ ? 1 : 0);
    for (int64_t worker = 0; worker < count_; ++worker) {
      const int64_t position = worker * pass.shape.m() / count_ + round;
      workers_.slice(worker, 1).set(position < (worker + 1) * pass.shape.m() / count_ ? 1 : 0);
      inputs_.slice(32 * worker, 32).set(position_address(pass, pass.input, position));
      partials_.slice(32 * worker, 32).set(position_address(pass, pass.partials, position));
    }
  }

  /// Returns whether the unit takes the round in this cycle.
  bool note_what_is_taken() {
    const bool is_taken = valid_.get() != 0 && ready_.get() != 0;
    taken_ += is_taken ? 1 : 0;
    return is_taken;
  }

 private:
  const Matrix& matrix_;
  int64_t count_;
  int64_t rounds_;
  int64_t taken_ = 0;
  Port valid_, ready_, workers_, inputs_, partials_, ends_pass_;
};

/// Plays the supervisor, who offers one weight block after another.
class MatrixBench {
 public:
  MatrixBench(RtlModel& model, const MatrixSetup& setup, const Matrix& matrix, std::byte* sram)
      : model_(model),
        setup_(setup),
        matrix_(matrix),
        wrong_scale_(scale_out_of_range(matrix, sram)),
        checker_(matrix, setup.mac, sram),
        sram_(model, matrix, setup.sram_latency_cycles, checker_),
        workers_(model, matrix, setup.workers),
        clock_(model.input("clk_i")),
        block_valid_(model.input("block_valid_i")),
        block_ready_(model.output("block_ready_o")),
        pass_done_(model.output("pass_done_o")),
        busy_(model.output("busy_o")),
        fault_(model.output("fault_o")) {
    configure();
    block_valid_.set(0);
    model.reset(clock_, model.input("rst_ni"), true);
  }

  MatrixOutcome run() {
    workers_.offer();
    give_software_its_turn(setup_.software_launch_cycles);
    for (int64_t index = 0; index < pass_count(matrix_) && !has_faulted_; ++index) {
      offer_block(pass_of(matrix_, index));
      finish_pass();
      give_software_its_turn(setup_.software_pass_cycles);
    }
    while (was_busy_ && !has_faulted_) {
      run_cycle();
      cycles_ += was_busy_ ? 1 : 0;
    }
    check_fault();
    if (has_faulted_) return {cycles_, 0};
    checker_.finish();
    return {cycles_, matrix_.shape.groups * matrix_.shape.m() * matrix_.out_channels()};
  }

 private:
  void configure() const {
    const Log2Scale& scale = matrix_.scale;
    model_.input("input_format_i").set(own_format_code(*matrix_.input_format).value());
    model_.input("weight_format_i").set(own_format_code(*matrix_.weight_format).value());
    model_.input("weight_stride_i").set(matrix_.weights.strides[1]);
    model_.input("scale_in_memory_i").set(scale.in_memory ? 1 : 0);
    model_.input("scale_stride_i").set(scale.in_memory ? scale.in_memory->strides[1] : 0);
    // An immediate that the port cannot hold stays out of range, and keeps its low bits.
    const bool fits = scale.immediate == static_cast<int32_t>(scale.immediate);
    model_.input("log2_scale_i").set(fits ? scale.immediate : (scale.immediate & 63) + 64);
    model_.input("check_i").set(scale.checked ? 1 : 0);
  }

  void offer_block(const Matrix& pass) {
    checker_.expect(pass);
    block_valid_.set(1);
    model_.input("block_weights_i").set(pass.weights.address.offset);
    model_.input("block_scales_i").set(pass.scale.in_memory ? pass.scale.in_memory->address.offset : 0);
    model_.input("block_accumulates_i").set(pass.accumulate ? 1 : 0);
  }

  void finish_pass() {
    do {
      run_cycle();
      ++cycles_;
    } while (!was_pass_done_ && !has_faulted_);
  }

  /// The unit may fill or drain its pipeline meanwhile. Once it is idle, the rest need not be simulated.
  void give_software_its_turn(int64_t cycles) {
    for (; cycles > 0 && was_busy_ && !has_faulted_; --cycles) run_cycle();
  }

  void run_cycle() {
    sram_.answer();
    model_.settle(clock_);
    const int64_t compared_before = checker_.compared();
    sram_.take_requests();
    const bool takes_block = block_ready_.get() != 0;
    const bool takes_round = workers_.note_what_is_taken();
    was_pass_done_ = pass_done_.get() != 0;
    was_busy_ = busy_.get() != 0;
    has_faulted_ = fault_.get() != 0;
    check_progress(checker_.compared() > compared_before);
    model_.raise(clock_);
    if (takes_block) block_valid_.set(0);
    if (takes_round) workers_.offer();
  }

  void check_progress(bool has_stored) {
    // The longest block takes fewer cycles than this to load, a byte at a time.
    const int64_t longest_wait =
        20'000 + 8 * matrix_.block_inputs * matrix_.block_outputs +
        4 * setup_.slots_per_position * std::max(setup_.workers, setup_.sram_latency_cycles);
    if (has_stored) last_store_cycle_ = model_.cycle();
    if (model_.cycle() - last_store_cycle_ > longest_wait) {
      throw RtlFailure(fmt::format("no partial has come for {} cycles", longest_wait));
    }
  }

  void check_fault() const {
    const bool should_fault = wrong_scale_ && wrong_scale_->checked;
    if (has_faulted_ == should_fault) return;
    throw RtlFailure(should_fault
                         ? fmt::format("it raises no range fault, although {}", to_string(*wrong_scale_))
                         : "it raises a range fault, and the model does not");
  }

  RtlModel& model_;
  const MatrixSetup& setup_;
  const Matrix& matrix_;
  std::optional<ScaleOutOfRange> wrong_scale_;
  MatrixChecker checker_;
  MatrixSram sram_;
  Workers workers_;
  Port clock_, block_valid_, block_ready_, pass_done_, busy_, fault_;
  int64_t cycles_ = 0;
  int64_t last_store_cycle_ = 0;
  bool was_pass_done_ = false;
  bool was_busy_ = true;
  bool has_faulted_ = false;
};

}  // namespace

MatrixOutcome run_matrix_unit(RtlModel& model, const MatrixSetup& setup, const Matrix& matrix,
                              std::byte* sram, std::optional<int64_t> traced_cycle) {
  MatrixBench bench(model, setup, matrix, sram);
  if (traced_cycle) model.trace_up_to(*traced_cycle);
  return bench.run();
}

}  // namespace tilesim
