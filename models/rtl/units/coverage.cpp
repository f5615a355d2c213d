#include "models/rtl/units/coverage.hpp"

#include <algorithm>
#include <cmath>

#include "isa/numerics/exact_sum.hpp"

namespace tilesim {
namespace {

bool is_subnormal(const Format& format, double value) {
  return value != 0 && std::abs(value) < std::ldexp(1.0, format.lowest_normal_exponent());
}

struct Operands {
  bool has_subnormal = false;
  bool has_nan = false;
  bool has_infinity = false;
  double largest_term = 0;
  ExactSum sum;

  double note(const Format& format, uint32_t code) {
    if (code == 0) return 0;
    const double value = decode(format, code);
    has_nan = has_nan || std::isnan(value);
    has_infinity = has_infinity || std::isinf(value);
    has_subnormal = has_subnormal || is_subnormal(format, value);
    return value;
  }

  void add(double term) {
    if (term == 0 || !std::isfinite(term)) return;
    largest_term = std::max(largest_term, std::abs(term));
    sum.add(term);
  }
};

Operands operands_of(const UnitCase& task) {
  Operands operands;
  const double scale = std::ldexp(1.0, low_six_bits(task.log2_scale));
  for (size_t lane = 0; lane < task.a.size(); ++lane) {
    const double weight = task.b.empty() ? 1 : operands.note(*task.weight_format, task.b[lane]);
    operands.add(operands.note(*task.format, task.a[lane]) * weight * scale);
  }
  if (task.partials != nullptr) operands.add(operands.note(*task.partials, task.c));
  return operands;
}

bool is_tie(const Format& format, double value) {
  const int exponent = std::max(std::ilogb(value), format.lowest_normal_exponent());
  return std::fmod(std::ldexp(std::abs(value), format.fraction_bits - exponent), 1) == 0.5;
}

}  // namespace

Coverage::Coverage(const RtlUnit& unit) {
  for (const char* name : {"exact", "rounded", "tie", "subnormal_operand", "subnormal_result", "underflow",
                           "overflow", "infinite_operand", "nan_operand"}) {
    counts_.emplace_back(name, 0);
  }
  if (!unit.is_cast) counts_.emplace_back("cancellation", 0);
  if (unit.has("fault")) counts_.emplace_back("range_fault", 0);
}

void Coverage::count(std::string_view name, bool applies) {
  for (auto& [counted, cases] : counts_) {
    if (applies && counted == name) ++cases;
  }
}

void Coverage::add(const UnitCase& task, const Answer& answer) {
  count("range_fault", answer.fault);
  if (answer.fault) return;
  const Operands operands = operands_of(task);
  count("subnormal_operand", operands.has_subnormal);
  count("infinite_operand", operands.has_infinity);
  count("nan_operand", operands.has_nan);
  if (operands.has_infinity || operands.has_nan) return;
  const Format& format = *task.result_format;
  const double exact = operands.sum.rounded_to_odd();
  const double result = decode(format, answer.code);
  const bool overflows = std::abs(exact) > largest_value(format);
  count("overflow", overflows);
  count("exact", result == exact);
  count("rounded", result != exact && !overflows);
  count("tie", exact != 0 && !overflows && is_tie(format, exact));
  count("underflow", exact != 0 && result == 0);
  count("subnormal_result", is_subnormal(format, result));
  count("cancellation", 256 * std::abs(exact) < operands.largest_term);
}

}  // namespace tilesim
