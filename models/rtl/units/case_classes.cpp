#include "models/rtl/units/case_classes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "isa/numerics/exact_sum.hpp"

namespace tilesim {
namespace {

bool is_subnormal(const Format& format, double value) {
  return format.is_float() && value != 0 &&
         std::abs(value) < std::ldexp(1.0, format.lowest_normal_exponent());
}

bool is_tie(const Format& format, double value) {
  const int exponent = format.is_float() ? std::max(std::ilogb(value), format.lowest_normal_exponent()) : 0;
  return std::fmod(std::ldexp(std::abs(value), format.fraction_bits - exponent), 1) == 0.5;
}

bool is_beyond(const Format& format, double value) {
  if (format.is_float() || value > 0) return std::abs(value) > largest_value(format);
  return value < (format.is_unsigned ? 0 : -largest_value(format) - 1);
}

double value_in_lane(const Format& format, std::span<const uint32_t> codes, std::span<const uint32_t> scales,
                     size_t lane) {
  return (codes[lane] == 0 ? 0 : decode(format.element(), codes[lane])) * scale_in_lane(format, scales, lane);
}

void add_operand_classes(const Format& format, std::span<const uint32_t> codes,
                         std::span<const uint32_t> scales, CaseClasses& classes) {
  for (size_t lane = 0; lane < codes.size(); ++lane) {
    if (codes[lane] == 0 && scales.empty()) continue;
    const double value = value_in_lane(format, codes, scales, lane);
    classes.add(CaseClass::nan_operand, std::isnan(value));
    classes.add(CaseClass::infinite_operand, std::isinf(value));
    classes.add(CaseClass::subnormal_operand,
                is_subnormal(format.element(), decode(format.element(), codes[lane])));
  }
}

void add_result_classes(const Format& format, double exact, double result, CaseClasses& classes) {
  const bool overflows = is_beyond(format, exact);
  classes.add(CaseClass::overflow, overflows);
  classes.add(CaseClass::exact, result == exact);
  classes.add(CaseClass::rounded, result != exact && !overflows);
  classes.add(CaseClass::tie, exact != 0 && !overflows && is_tie(format, exact));
  classes.add(CaseClass::underflow, exact != 0 && result == 0 && !overflows);
  classes.add(CaseClass::subnormal_result, is_subnormal(format, result));
}

ExactValue exact_sum_of(const std::vector<double>& terms) {
  ExactValue exact;
  ExactSum sum;
  for (const double term : terms) {
    if (!std::isfinite(term)) exact.value += term;
    if (term != 0 && std::isfinite(term)) sum.add(term);
    exact.largest_term = std::max(exact.largest_term, std::abs(term));
  }
  if (exact.value != 0) return exact;
  exact.value = sum.rounded_to_odd();
  sum.add(-exact.value);
  exact.fits_a_double = sum.rounded_to_odd() == 0;
  return exact;
}

void add_code_difference(const Format& format, uint32_t expected, uint32_t given, CaseClasses& classes) {
  if (is_same_code(format, expected, given)) return;
  const std::optional<int64_t> distance = last_places_apart(format, expected, given);
  const bool are_finite = std::isfinite(decode(format, expected)) && std::isfinite(decode(format, given));
  const bool are_neighbours = distance == 1 && are_finite;
  classes.add(distance == 0 ? CaseClass::zero_sign
                            : (are_neighbours ? CaseClass::last_place : CaseClass::value));
}

}  // namespace

Names CaseClasses::names() const {
  Names names;
  for (size_t index = 0; index < size(); ++index) {
    if (test(index)) names.emplace_back(case_class_names.at(index));
  }
  return names;
}

void ClassCounts::add(const CaseClasses& classes) {
  for (size_t index = 0; index < classes.size(); ++index) counts_.at(index) += classes[index] ? 1 : 0;
}

NamedCounts ClassCounts::listed(const CaseClasses& always) const {
  NamedCounts counts;
  for (size_t index = 0; index < counts_.size(); ++index) {
    if (counts_.at(index) > 0 || always[index]) {
      counts.emplace_back(case_class_names.at(index), counts_.at(index));
    }
  }
  return counts;
}

std::vector<ExactValue> exact_values(const UnitCase& task) {
  const double scale = std::ldexp(1.0, low_six_bits(task.log2_scale));
  std::vector<ExactValue> values;
  std::vector<double> terms;
  for (size_t lane = 0; lane < task.a.size(); ++lane) {
    const double input = value_in_lane(*task.format, task.a, task.a_scales, lane) * scale;
    if (task.is_cast()) {
      values.push_back({input});
      continue;
    }
    // With float32 scales a product may need two doubles.
    const double weight = value_in_lane(*task.weight_format, task.b, task.b_scales, lane);
    const double product = terms.emplace_back(input * weight);
    if (product != 0 && std::isfinite(product)) terms.push_back(std::fma(input, weight, -product));
  }
  if (task.is_cast()) return values;
  terms.push_back(decode(*task.partials, task.c));
  return {exact_sum_of(terms)};
}

CaseClasses possible_classes(const RtlUnit& unit) {
  CaseClasses classes;
  for (size_t index = 0; index < static_cast<size_t>(CaseClass::cancellation); ++index) classes.set(index);
  classes.add(CaseClass::cancellation, !unit.is_cast);
  classes.add(CaseClass::range_fault, unit.has("fault"));
  return classes;
}

CaseClasses classes_of(const UnitCase& task, const Answer& expected) {
  CaseClasses classes;
  classes.add(CaseClass::range_fault, expected.fault);
  if (expected.fault) return classes;
  add_operand_classes(*task.format, task.a, task.a_scales, classes);
  if (!task.is_cast()) {
    add_operand_classes(*task.weight_format, task.b, task.b_scales, classes);
    add_operand_classes(*task.partials, {&task.c, 1}, {}, classes);
  }
  const Format& format = task.result_format->element();
  for (size_t lane = 0; const ExactValue& exact : exact_values(task)) {
    const double unscaled = exact.value / scale_in_lane(*task.result_format, expected.scales, lane);
    const double result = decode(format, expected.codes[lane++]);
    if (!std::isfinite(unscaled)) continue;
    add_result_classes(format, unscaled, result, classes);
    classes.add(CaseClass::cancellation, 256 * std::abs(exact.value) < exact.largest_term);
  }
  return classes;
}

std::optional<int64_t> last_places_apart(const Format& format, uint32_t a, uint32_t b) {
  if (std::isnan(decode(format, a)) || std::isnan(decode(format, b))) return std::nullopt;
  const auto rank = [&](uint32_t code) {
    if (!format.is_float()) return decode_integer(format, code);
    const auto magnitude = static_cast<int64_t>(code & (format.sign_bit() - 1));
    return (code & format.sign_bit()) != 0 ? -magnitude : magnitude;
  };
  return std::abs(rank(a) - rank(b));
}

CaseClasses differences(const UnitCase& task, const Answer& expected, const Answer& answer) {
  CaseClasses classes;
  classes.add(CaseClass::fault, expected.fault != answer.fault);
  if (expected.fault || answer.fault) return classes;
  const Format& format = *task.result_format;
  for (size_t lane = 0; lane < expected.codes.size(); ++lane) {
    const float wanted = scale_in_lane(format, expected.scales, lane);
    const float given = scale_in_lane(format, answer.scales, lane);
    // Under a scale of NaN the elements mean nothing.
    classes.add(CaseClass::block_scale, wanted != given && !(std::isnan(wanted) && std::isnan(given)));
    if (wanted == given) {
      add_code_difference(format.element(), expected.codes[lane], answer.codes[lane], classes);
    }
  }
  const uint32_t wrong_flags = classes.any() ? 0 : expected.flags ^ answer.flags;
  classes |= wrong_flags << static_cast<size_t>(CaseClass::inexact_flag);
  classes.add(CaseClass::padding, answer.badly_padded.has_value());
  return classes;
}

CaseClasses read_waivers(const RtlUnit& unit) {
  CaseClasses waivers;
  for (const Yaml& name : unit.waivers) {
    const auto waived =
        static_cast<CaseClass>(name.as_choice({case_class_names.begin(), case_class_names.end()}));
    if (waived == CaseClass::exact || waived == CaseClass::rounded || waived == CaseClass::value) {
      name.fail(fmt::format("waiving '{}' would let almost any wrong result pass", name.scalar));
    }
    waivers.add(waived);
  }
  return waivers;
}

bool is_waived(const CaseClasses& waivers, const CaseClasses& of_case, const CaseClasses& of_difference) {
  return (of_case & waivers).any() || (of_difference & ~waivers).none();
}

}  // namespace tilesim
