#include "models/rtl/units/case_maker.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "isa/numerics/random.hpp"

namespace tilesim {
namespace {

constexpr CastMode saturating{.overflow = Overflow::saturate};

int64_t largest_code_of(const Format& format) { return static_cast<int64_t>(format.largest_code()); }

double product_at(const UnitCase& task, size_t lane) {
  return std::ldexp(decode(*task.format, task.a[lane]) * decode(*task.weight_format, task.b[lane]),
                    task.log2_scale);
}

}  // namespace

int64_t CaseMaker::between(int64_t lowest, int64_t highest) {
  return lowest +
         static_cast<int64_t>(random_bits(key_, draws_++) % static_cast<uint64_t>(highest - lowest + 1));
}

uint32_t CaseMaker::any_code(const Format& format) { return between(0, (int64_t{1} << format.bits) - 1); }

uint32_t CaseMaker::finite_code(const Format& format, int64_t lowest, int64_t highest) {
  const auto magnitude = static_cast<uint32_t>(between(lowest, highest));
  return between(0, 1) == 0 || (magnitude == 0 && !format.has_negative_zero())
             ? magnitude
             : magnitude | format.sign_bit();
}

uint32_t CaseMaker::special_code(const Format& format) {
  using Limits = std::numeric_limits<double>;
  return encode(format,
                one_of<double>({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), 0.0, -0.0}));
}

uint32_t CaseMaker::code_near(const Format& format, double value) {
  const auto code = static_cast<int64_t>(encode(format, value, saturating));
  return std::clamp<int64_t>(code + one_of<int64_t>({-1, 0, 0, 1}), 0, (int64_t{1} << format.bits) - 1);
}

int32_t CaseMaker::scale_near(int64_t wanted) const {
  const int64_t half = (int64_t{1} << std::min<int64_t>(unit_.log2_scale_bits, 6)) / 2;
  return static_cast<int32_t>(std::clamp(wanted, -half, std::max<int64_t>(half - 1, 0)));
}

UnitCase CaseMaker::blank() {
  UnitCase task{.format = one_of(unit_.format.options),
                .rounding = one_of(unit_.rounding.options),
                .overflow = one_of(unit_.overflow.options)};
  task.a.resize(unit_.depth);
  if (!unit_.is_cast) {
    task.weight_format =
        unit_.weight_format.options.empty() ? task.format : one_of(unit_.weight_format.options);
    task.partials = one_of(unit_.partials.options);
    task.b.resize(unit_.depth);
  }
  task.result_format =
      unit_.result_format.options.empty() ? task.partials : one_of(unit_.result_format.options);
  return task;
}

/// Fills the operands with random codes, whose magnitudes are within these percentages of the largest code.
void CaseMaker::fill(UnitCase& task, int64_t lowest_percent, int64_t highest_percent) {
  const auto draw = [&](const Format& format) {
    return finite_code(format, largest_code_of(format) * lowest_percent / 100,
                       largest_code_of(format) * highest_percent / 100);
  };
  for (uint32_t& code : task.a) code = draw(*task.format);
  for (uint32_t& code : task.b) code = draw(*task.weight_format);
}

/// Aims at a value of the result format or at the tie above it, most often near the ends of the range.
void CaseMaker::aim_cast(UnitCase& task) {
  const Format& to = *task.result_format;
  const int64_t top = largest_code_of(to);
  const auto normal = static_cast<int64_t>(to.lowest_normal_code());
  const auto code =
      one_of<int64_t>({0, 1, normal - 1, normal, top - 1, top, between(0, top), between(0, top)});
  const double step =
      code < top ? decode(to, code + 1) - decode(to, code) : decode(to, top) - decode(to, top - 1);
  const double magnitude = decode(to, code) + step * one_of<double>({0, 0.5, 0.5, 1});
  const double value = magnitude * one_of<double>({-1, 1});
  task.log2_scale = scale_near(one_of<int64_t>({0, between(-32, 31), std::ilogb(std::abs(value) + step)}));
  task.a = {between(0, 15) == 0 ? special_code(*task.format)
                                : code_near(*task.format, std::ldexp(value, -task.log2_scale))};
  if (unit_.log2_scale_bits <= 6 || between(0, 7) > 0) return;
  const int64_t half = (int64_t{1} << unit_.log2_scale_bits) / 2;
  task.log2_scale = static_cast<int32_t>(one_of<int64_t>(
      {-33, -32, 31, 32, -half, half - 1, (int64_t{1} << between(5, unit_.log2_scale_bits - 2))}));
  task.checked = !unit_.has("check") || between(0, 1) == 0;
}

/// Makes pairs of products that nearly cancel, or a `c` that cancels the sum of the products.
void CaseMaker::aim_at_cancellation(UnitCase& task) {
  const int64_t lowest_percent = between(0, 50);
  fill(task, lowest_percent, between(50, 80));
  double sum = 0;
  for (size_t lane = 0; lane < task.a.size(); ++lane) {
    if (lane % 2 == 1 && between(0, 7) > 0) {
      task.a[lane] = encode(*task.format, -decode(*task.format, task.a[lane - 1]));
      task.b[lane] = task.b[lane - 1];
    }
    sum += product_at(task, lane);
  }
  task.c = between(0, 1) == 0 ? code_near(*task.partials, -sum) : 0;
}

/// Makes either `c` or a product half a unit in the last place of the other, or very nearly so.
void CaseMaker::aim_at_a_tie(UnitCase& task) {
  const size_t lane = between(0, unit_.depth - 1);
  const int places = 1 + one_of<int>({unit_.mac.fraction_bits, task.result_format->fraction_bits,
                                      unit_.mac.alignment_bits.value_or(23)});
  const bool product_is_small = between(0, 1) == 0;
  const auto draw = [&](const Format& format) {
    return finite_code(format) & (product_is_small ? ~(format.lowest_normal_code() - 1) : ~uint64_t{0});
  };
  task.a[lane] = draw(*task.format);
  task.b[lane] = draw(*task.weight_format);
  const double unscaled = product_at(task, lane);
  if (unscaled == 0 || !std::isfinite(unscaled)) return;
  task.log2_scale = scale_near(between(-4, 4) - std::ilogb(unscaled) - (product_is_small ? places : 0));
  const int exponent = std::ilogb(unscaled) + task.log2_scale;
  const double c = product_is_small ? std::ldexp(1 + std::ldexp(between(0, 7), 1 - places), exponent + places)
                                    : std::ldexp(1.0, exponent - places);
  task.c = code_near(*task.partials, c * one_of<double>({-1, 1}));
  if (unit_.depth == 1 || between(0, 1) == 0) return;
  task.a[(lane + 1) % unit_.depth] = finite_code(*task.format, 1, 2);
  task.b[(lane + 1) % unit_.depth] = finite_code(*task.weight_format, 1, 2);
}

void CaseMaker::aim_at_subnormals(UnitCase& task) {
  fill(task, 0, between(0, 1) == 0 ? 10 : 50);
  for (uint32_t& code : task.a) {
    code = finite_code(*task.format, 0, static_cast<int64_t>(task.format->lowest_normal_code()));
  }
  task.log2_scale = scale_near(between(-32, 0));
  task.c = finite_code(*task.partials, 0,
                       between(0, 2) * static_cast<int64_t>(task.partials->lowest_normal_code()));
}

void CaseMaker::aim_at_overflow(UnitCase& task) {
  fill(task, between(0, 100), 100);
  task.log2_scale = scale_near(between(-16, 40));
  task.c = finite_code(*task.partials, largest_code_of(*task.partials) - 2, largest_code_of(*task.partials));
}

void CaseMaker::aim_at_specials(UnitCase& task) {
  if (between(0, 3) > 0) fill(task, 30, 60);
  for (int64_t count = between(0, 3); count > 0; --count) {
    const size_t lane = between(0, unit_.depth - 1);
    if (between(0, 2) > 0) task.a[lane] = special_code(*task.format);
    if (between(0, 2) > 0) task.b[lane] = special_code(*task.weight_format);
  }
  task.c = special_code(*task.partials);
}

UnitCase CaseMaker::corner() {
  constexpr std::array aims{&CaseMaker::aim_at_cancellation, &CaseMaker::aim_at_a_tie,
                            &CaseMaker::aim_at_a_tie,        &CaseMaker::aim_at_subnormals,
                            &CaseMaker::aim_at_overflow,     &CaseMaker::aim_at_specials};
  UnitCase task = blank();
  (this->*(unit_.is_cast ? &CaseMaker::aim_cast : aims.at(between(0, std::ssize(aims) - 1))))(task);
  if (!unit_.has("c")) task.c = 0;
  return task;
}

UnitCase CaseMaker::random() {
  UnitCase task = blank();
  task.log2_scale = scale_near(between(0, 1) == 0 ? between(-32, 31) : between(-8, 2));
  if (unit_.is_cast) {
    task.a = {any_code(*task.format)};
    return task;
  }
  const int64_t lowest_percent = between(0, 60);
  fill(task, lowest_percent, between(lowest_percent, 100));
  // A fully random `c` would mostly swamp the products, or vanish beside them.
  if (unit_.has("c")) {
    task.c = between(0, 3) == 0
                 ? any_code(*task.partials)
                 : code_near(*task.partials,
                             std::ldexp(product_at(task, 0), static_cast<int>(between(-12, 12))) * 0.7);
  }
  if (unit_.has("count") && between(0, 7) == 0) task.a.resize(between(1, unit_.depth));
  task.b.resize(task.a.size());
  return task;
}

}  // namespace tilesim
