#include "models/rtl/units/unit_driver.hpp"

#include <fmt/format.h>

#include <deque>

#include "isa/numerics/random.hpp"

namespace tilesim {
namespace {

/// A Stream runs one batch of cases through the unit, starting from a reset.
class Stream {
 public:
  Stream(const RtlUnit& unit, RtlModel& model, const UnitPins& pins, std::span<const UnitCase> cases,
         const StreamPlan& plan, Observation& seen)
      : unit_(unit),
        model_(model),
        pins_(pins),
        cases_(cases),
        plan_(plan),
        seen_(seen),
        latency_(plan.latency ? plan.latency : unit.latency) {}

  void reset() {
    pins_.in_valid.set(0);
    pins_.out_ready.set(1);
    model_.reset(pins_.clock, pins_.reset, unit_.has("reset_n"));
    if (plan_.traced_cycle) model_.trace_up_to(*plan_.traced_cycle);
  }

  void run(HandshakeCounts& counts) {
    constexpr int64_t longest_wait = 20'000;
    constexpr int64_t watched_cycles = 16;
    for (int64_t idle = 0;
         seen_.answers.size() < cases_.size() || (plan_.stall_key && idle++ < watched_cycles);
         ++counts.cycles) {
      offer(counts);
      model_.settle(pins_.clock);
      note_what_is_taken(counts);
      collect(counts);
      if (model_.cycle() - last_result_cycle_ > longest_wait) {
        throw RtlFailure(fmt::format("no result has come for {} cycles", longest_wait));
      }
      if (model_.cycle() == plan_.traced_cycle) return;
      model_.raise(pins_.clock);
    }
  }

 private:
  /// Decides whether to stall in this cycle. Stalls come in spells: never, occasional or frequent.
  bool stalls(uint64_t side) const {
    if (!plan_.stall_key) return false;
    const uint64_t key = random_bits(*plan_.stall_key, side);
    const uint64_t eighths = random_bits(~key, model_.cycle() / 64) % 3 * 3;
    return random_bits(key, model_.cycle()) % 8 < eighths;
  }

  void offer(HandshakeCounts& counts) {
    if (!is_offering_ && sent_ < cases_.size()) {
      is_offering_ = !pins_.in_valid.exists() || !stalls(0);
      counts.idle_cycles += is_offering_ ? 0 : 1;
      // While `in_valid` is low, the inputs carry a random case.
      pins_.drive(cases_[is_offering_ ? sent_ : random_bits(0, model_.cycle()) % cases_.size()]);
    }
    pins_.in_valid.set(is_offering_ ? 1 : 0);
    takes_result_ = !pins_.out_ready.exists() || !stalls(1);
    pins_.out_ready.set(takes_result_ ? 1 : 0);
  }

  void note_what_is_taken(HandshakeCounts& counts) {
    if (!is_offering_) return;
    is_offering_ = pins_.in_ready.exists() && pins_.in_ready.get() == 0;
    counts.refused_cycles += is_offering_ ? 1 : 0;
    if (is_offering_) return;
    ++sent_;
    due_cycles_.push_back(model_.cycle() + latency_.value_or(0));
  }

  void collect(HandshakeCounts& counts) {
    const bool is_there =
        latency_ ? !due_cycles_.empty() && due_cycles_.front() == model_.cycle() : pins_.out_valid.get() != 0;
    if (held_ && !is_there) throw RtlFailure("it withdrew a result before that was taken");
    if (!is_there) return;
    if (due_cycles_.empty()) throw RtlFailure("it gave a result that no case was waiting for");
    Answer answer = pins_.answer(cases_[seen_.answers.size()]);
    if (held_ && answer != *held_) throw RtlFailure("it changed a result before that was taken");
    held_ = takes_result_ ? std::nullopt : std::optional(answer);
    counts.held_cycles += held_ ? 1 : 0;
    if (held_) return;
    seen_.answers.push_back(std::move(answer));
    seen_.answer_cycles.push_back(model_.cycle());
    due_cycles_.pop_front();
    last_result_cycle_ = model_.cycle();
  }

  const RtlUnit& unit_;
  RtlModel& model_;
  const UnitPins& pins_;
  std::span<const UnitCase> cases_;
  const StreamPlan& plan_;
  Observation& seen_;
  std::optional<int64_t> latency_;
  size_t sent_ = 0;
  bool is_offering_ = false;
  bool takes_result_ = true;
  std::optional<Answer> held_;  ///< The unit offered this in the last cycle, and it was not taken.
  int64_t last_result_cycle_ = 0;
  /// Each case in flight has an entry. The entry's cycle matters only if the latency is fixed.
  std::deque<int64_t> due_cycles_;
};

}  // namespace

Observation UnitDriver::run(std::span<const UnitCase> cases, const StreamPlan& plan) {
  Observation seen;
  Stream stream(unit_, model_, pins_, cases, plan, seen);
  try {
    stream.reset();
    stream.run(handshakes_);
  } catch (const RtlFailure& failure) {
    seen.failure = failure.what();
  }
  seen.last_cycle = model_.cycle();
  return seen;
}

}  // namespace tilesim
