#include "models/rtl/units/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/rtl/units/case_text.hpp"
#include "models/rtl/units/unit_driver.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

UnitCase without_lanes(UnitCase task, int64_t first, int64_t count) {
  for (std::vector<uint32_t>* codes : {&task.a, &task.b}) {
    for (int64_t lane = first; lane < std::min(first + count, std::ssize(*codes)); ++lane) (*codes)[lane] = 0;
  }
  return task;
}

class Doctor {
 public:
  explicit Doctor(const RtlUnit& unit) : unit_(unit), waivers_(read_waivers(unit)), driver_(unit) {}

  /// Returns a latency with which most results are right, if with the unit's own most are not.
  std::optional<int64_t> better_latency(std::span<const UnitCase> batch) {
    constexpr size_t tried_cases = 64;
    constexpr int64_t reach_cycles = 64;
    if (!unit_.latency || batch.size() < tried_cases) return std::nullopt;
    const auto right_with = [&](int64_t latency) {
      const Observation seen = driver_.run(batch.first(tried_cases), {.latency = latency});
      size_t right = 0;
      for (size_t i = 0; i < seen.answers.size(); ++i) right += is_wrong(batch[i], seen.answers[i]) ? 0 : 1;
      return right;
    };
    const size_t right_now = right_with(*unit_.latency);
    std::optional<int64_t> best;
    size_t most = std::max(right_now + tried_cases / 4, tried_cases / 2) - 1;
    for (int64_t latency = std::max<int64_t>(*unit_.latency - reach_cycles, 0);
         latency <= *unit_.latency + reach_cycles; ++latency) {
      if (const size_t right = right_with(latency); right > most) {
        std::tie(best, most) = std::pair(latency, right);
      }
    }
    return best;
  }

  /// Returns the wrong answer that the case gets when it runs alone, if it gets one.
  std::optional<Answer> wrong_alone(const UnitCase& task) {
    const Observation seen = driver_.run({&task, 1});
    if (seen.answers.empty() || !is_wrong(task, seen.answers.front())) return std::nullopt;
    return seen.answers.front();
  }

  /// Clears ever shorter runs of lanes, and then the addend and the scale, for as long as the case stays
  /// wrong.
  UnitCase shrunk(UnitCase task) {
    for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
      const auto attempt = [&](bool is_smaller, const UnitCase& smaller) {
        if (!is_smaller || !wrong_alone(smaller)) return;
        task = smaller;
        has_shrunk = true;
      };
      const int64_t depth = std::ssize(task.a);
      for (int64_t count = depth; count > 0; count = count > 1 ? ceil_div(count, 2) : 0) {
        for (int64_t first = 0; first < depth; first += count) {
          const UnitCase smaller = without_lanes(task, first, count);
          attempt(lanes_in_use(smaller).size() < lanes_in_use(task).size(), smaller);
        }
      }
      UnitCase plainer = task;
      attempt(std::exchange(plainer.c, 0) != 0, plainer);
      plainer = task;
      attempt(std::exchange(plainer.log2_scale, 0) != 0, plainer);
    }
    return task;
  }

 private:
  bool is_wrong(const UnitCase& task, const Answer& answer) const {
    const Answer expected = expected_answer(unit_, task);
    const CaseClasses difference = differences(task, expected, answer);
    return difference.any() && !is_waived(waivers_, classes_of(task, expected), difference);
  }

  const RtlUnit& unit_;
  CaseClasses waivers_;
  UnitDriver driver_;
};

}  // namespace

UnitDiagnosis diagnose(const RtlUnit& unit, std::span<const UnitCase> batch, const UnitCase& wrong) {
  Doctor doctor(unit);
  if (const std::optional<int64_t> latency = doctor.better_latency(batch)) {
    return {wrong, fmt::format("  hint: the results fit 'latency: {}' better than {}\n", *latency,
                               unit.latency.value())};
  }
  if (!doctor.wrong_alone(wrong)) {
    return {wrong,
            "  hint: alone the case is right, so look at the cases before it, the stalls and the reset\n"};
  }
  const UnitCase smallest = doctor.shrunk(wrong);
  if (smallest.a == wrong.a && smallest.b == wrong.b && smallest.c == wrong.c &&
      smallest.log2_scale == wrong.log2_scale) {
    return {wrong, ""};
  }
  const std::string text =
      comparison_text(smallest, expected_answer(unit, smallest), doctor.wrong_alone(smallest), true);
  return {smallest,
          fmt::format("  shrunk to {} of {} {}:\n  {}\n", lanes_in_use(smallest).size(), wrong.a.size(),
                      wrong.is_cast() ? "values" : "products", replaced(text, "\n", "\n  "))};
}

}  // namespace tilesim
