#include "models/rtl/units/unit_bench.hpp"

#include <fmt/format.h>

#include <deque>

#include "isa/numerics/random.hpp"
#include "models/rtl/cosim.hpp"

namespace tilesim {
namespace {

/// A Stream runs one batch of cases through the unit, starting from a reset.
class Stream {
 public:
  Stream(const RtlUnit& unit, RtlModel& model, const UnitPins& pins, std::span<const UnitCase> cases,
         std::optional<uint64_t> stall_key)
      : unit_(unit), model_(model), pins_(pins), cases_(cases), stall_key_(stall_key) {}

  void reset() {
    pins_.in_valid.set(0);
    pins_.out_ready.set(1);
    model_.reset(pins_.clock, pins_.reset, unit_.has("reset_n"));
  }

  void run(HandshakeCounts& counts) {
    constexpr int64_t longest_wait = 20'000;
    constexpr int64_t watched_cycles = 16;
    for (int64_t idle = 0; answers_.size() < cases_.size() || (stall_key_ && idle++ < watched_cycles);
         ++counts.cycles) {
      offer(counts);
      model_.settle(pins_.clock);
      note_what_is_taken(counts);
      collect(counts);
      if (model_.cycle() - last_result_cycle_ > longest_wait) {
        throw RtlFailure(fmt::format("no result has come for {} cycles", longest_wait));
      }
      model_.raise(pins_.clock);
    }
  }

  std::vector<Answer>& answers() { return answers_; }
  /// Returns the case whose result is due next.
  const UnitCase& current() const { return cases_[std::min(answers_.size(), cases_.size() - 1)]; }
  const std::optional<Answer>& wrong_answer() const { return wrong_; }

 private:
  /// Decides whether to stall in this cycle. Stalls come in spells: never, occasional or frequent.
  bool stalls(uint64_t side) const {
    if (!stall_key_) return false;
    const uint64_t key = random_bits(*stall_key_, side);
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
    due_cycles_.push_back(model_.cycle() + unit_.latency.value_or(0));
  }

  void collect(HandshakeCounts& counts) {
    const bool is_there = unit_.latency ? !due_cycles_.empty() && due_cycles_.front() == model_.cycle()
                                        : pins_.out_valid.get() != 0;
    if (is_held_ && !is_there) throw RtlFailure("it withdrew a result before that was taken");
    if (!is_there) return;
    if (due_cycles_.empty()) throw RtlFailure("it gave a result that no case was waiting for");
    const Answer answer = pins_.answer();
    if (!agree(current(), answer, expected_answer(unit_, current()))) {
      wrong_ = answer;
      throw RtlFailure(is_held_ ? "it changed a result before that was taken"
                                : "its result is not the model's");
    }
    is_held_ = !takes_result_;
    counts.held_cycles += is_held_ ? 1 : 0;
    if (is_held_) return;
    answers_.push_back(answer);
    due_cycles_.pop_front();
    last_result_cycle_ = model_.cycle();
  }

  const RtlUnit& unit_;
  RtlModel& model_;
  const UnitPins& pins_;
  std::span<const UnitCase> cases_;
  std::optional<uint64_t> stall_key_;
  size_t sent_ = 0;
  bool is_offering_ = false;
  bool takes_result_ = true;
  bool is_held_ = false;
  int64_t last_result_cycle_ = 0;
  /// Each case in flight has an entry. The entry's cycle matters only if the latency is fixed.
  std::deque<int64_t> due_cycles_;
  std::vector<Answer> answers_;
  std::optional<Answer> wrong_;
};

}  // namespace

UnitBench::UnitBench(RtlUnit unit, std::filesystem::path failure_folder)
    : unit_(std::move(unit)),
      failure_folder_(std::move(failure_folder)),
      model_(unit_.design),
      pins_(unit_, model_) {}

std::vector<Answer> UnitBench::run(std::span<const UnitCase> cases, std::optional<uint64_t> stall_key) {
  if (cases.empty()) return {};
  Stream stream(unit_, model_, pins_, cases, stall_key);
  try {
    stream.reset();
    stream.run(handshakes_);
    agreed_ += std::ssize(cases);
    return std::move(stream.answers());
  } catch (const RtlFailure& failure) {
    agreed_ += std::ssize(stream.answers());
    const UnitCase& task = stream.current();
    const std::string details = fmt::format(
        "{}, in cycle {} after its reset: {}\n{}  model: {}\n  RTL: {}\n", unit_.design.top, model_.cycle(),
        failure.what(), operands_text(task), answer_text(task, expected_answer(unit_, task)),
        stream.wrong_answer() ? answer_text(task, *stream.wrong_answer()) : "nothing");
    report_mismatch(failure_folder_, details, unit_.description + case_yaml(task),
                    [&](const std::filesystem::path& waveform) {
                      RtlModel traced(unit_.design, waveform);
                      const UnitPins pins(unit_, traced);
                      Stream again(unit_, traced, pins, cases, stall_key);
                      HandshakeCounts ignored;
                      again.reset();
                      traced.trace_up_to(model_.cycle());
                      again.run(ignored);
                    });
  }
}

}  // namespace tilesim
