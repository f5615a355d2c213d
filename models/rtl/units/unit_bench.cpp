#include "models/rtl/units/unit_bench.hpp"

#include <fmt/format.h>

#include "isa/numerics/units.hpp"
#include "models/rtl/units/case_text.hpp"
#include "models/rtl/units/diagnosis.hpp"

namespace tilesim {

UnitBench::UnitBench(RtlUnit unit, CosimOptions options)
    : unit_(std::move(unit)), options_(std::move(options)), waivers_(read_waivers(unit_)), driver_(unit_) {}

bool UnitBench::note(const UnitCase& task, const Answer& expected, const Answer& answer) {
  ++findings_.counts.compared;
  const CaseClasses difference = differences(task, expected, answer);
  if (difference.none()) return false;
  const CaseClasses of_case = classes_of(task, expected);
  if (is_waived(waivers_, of_case, difference)) {
    ++findings_.counts.waived;
    findings_.waived.add({(of_case | difference) & waivers_});
    return false;
  }
  ++findings_.counts.mismatches;
  findings_.mismatches.add({of_case | difference});
  return true;
}

std::string UnitBench::report(std::span<const UnitCase> cases, std::optional<uint64_t> stall_key,
                              const Observation& seen, size_t index) const {
  const bool has_answer = index < seen.answers.size();
  const UnitCase& task = cases[std::min(index, cases.size() - 1)];
  const int64_t cycle = has_answer ? seen.answer_cycles[index] : seen.last_cycle;
  const UnitDiagnosis diagnosis = has_answer ? diagnose(unit_, cases, task) : UnitDiagnosis{task};
  const std::string files =
      save_failure(options_.failure_folder, unit_.description + case_yaml(diagnosis.smallest),
                   [&](const std::filesystem::path& waveform) {
                     UnitDriver(unit_, waveform).run(cases, {.stall_key = stall_key, .traced_cycle = cycle});
                   });
  return fmt::format("{}, in cycle {} after its reset: {}\n{}\n{}{}", unit_.design.top, cycle,
                     has_answer ? "its result is not the model's" : seen.failure.value(),
                     comparison_text(task, expected_answer(unit_, task),
                                     has_answer ? std::optional(seen.answers[index]) : std::nullopt),
                     diagnosis.text, files);
}

std::vector<Answer> UnitBench::run(std::span<const UnitCase> cases, std::optional<uint64_t> stall_key) {
  if (cases.empty()) return {};
  const int64_t refused_before = handshakes().refused_cycles;
  Observation seen = driver_.run(cases, {stall_key});
  std::optional<std::string>& first = findings_.first_mismatch;
  for (size_t index = 0; index < seen.answers.size(); ++index) {
    Answer expected = expected_answer(unit_, cases[index]);
    if (note(cases[index], expected, seen.answers[index]) && !first) {
      first = report(cases, stall_key, seen, index);
    }
    if (first && !options_.keeps_going) throw Mismatch(*first);
    seen.answers[index] = std::move(expected);
  }
  if (seen.failure) {
    ++findings_.counts.compared;
    ++findings_.counts.mismatches;
    first = first ? fmt::format("{}\n  the check could not keep going: {}", *first, *seen.failure)
                  : report(cases, stall_key, seen, seen.answers.size());
    throw Mismatch(*first);
  }
  if (unit_.cycles_per_case && !stall_key) {
    // These are the cycles from the first case's offer until the last is taken.
    findings_.counts.cycles += {(std::ssize(cases) - 1) * *unit_.cycles_per_case + 1,
                                std::ssize(cases) + handshakes().refused_cycles - refused_before};
  }
  return std::move(seen.answers);
}

}  // namespace tilesim
