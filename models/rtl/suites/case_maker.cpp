#include "models/rtl/suites/case_maker.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "isa/numerics/random.hpp"

namespace tilesim {
namespace {

constexpr CastMode saturating{.overflow = Overflow::saturate};

int64_t largest_code_of(const Format& format) { return static_cast<int64_t>(format.largest_code()); }

/// Codes are those of these formats.
const Format& a_of(const UnitCase& task) { return task.format->element(); }
const Format& b_of(const UnitCase& task) { return task.weight_format->element(); }

double product_at(const UnitCase& task, size_t lane) {
  return std::ldexp(decode(a_of(task), task.a[lane]) * decode(b_of(task), task.b[lane]), task.log2_scale) *
         scale_in_lane(*task.format, task.a_scales, lane) *
         scale_in_lane(*task.weight_format, task.b_scales, lane);
}

uint32_t scale_code(const Format& format, double value) {
  const Format& scale = *format.scaling.scale;
  if (&scale != &formats::e8m0) return encode(scale, value, saturating);
  return std::isnan(value) ? 255 : std::clamp(formats::float32.bias + std::ilogb(value), 0, 254);
}

std::vector<uint32_t> plain_scales(const Format& format, int64_t depth) {
  std::vector<uint32_t> codes(scale_count(format, depth), format.is_scaled() ? scale_code(format, 1) : 0);
  return codes;
}

}  // namespace

int64_t CaseMaker::between(int64_t lowest, int64_t highest) {
  return lowest +
         static_cast<int64_t>(random_bits(key_, draws_++) % static_cast<uint64_t>(highest - lowest + 1));
}

uint32_t CaseMaker::any_code(const Format& format) { return between(0, (int64_t{1} << format.bits) - 1); }

uint32_t CaseMaker::finite_code(const Format& format, int64_t lowest, int64_t highest) {
  const auto magnitude = static_cast<uint32_t>(between(lowest, highest));
  if (!format.is_float()) {
    // The complement reaches the most negative integer, which has no positive twin.
    const double value = magnitude;
    return encode(format, format.is_unsigned ? value : one_of<double>({value, value, -value, -value - 1}));
  }
  return between(0, 1) == 0 || (magnitude == 0 && !format.has_negative_zero())
             ? magnitude
             : magnitude | format.sign_bit();
}

uint32_t CaseMaker::special_code(const Format& format) {
  using Limits = std::numeric_limits<double>;
  // Some of these NaNs are signalling ones. A payload of one bit shows whether the unit looks at them all.
  if (format.specials == Specials::ieee && between(0, 3) == 0) {
    const int64_t last = static_cast<int64_t>(format.sign_bit()) - 1;
    const int64_t infinity = largest_code_of(format) + 1;
    const int64_t one_bit = infinity + (int64_t{1} << between(0, format.fraction_bits - 1));
    const auto code = one_of<int64_t>({one_bit, one_bit, last, between(infinity + 1, last)});
    return finite_code(format, code, code);
  }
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

UnitCase CaseMaker::blank(const Format* format, const Format* weights, const Format* result) {
  UnitCase task{format != nullptr ? format : one_of(unit_.format.options)};
  task.a.resize(unit_.depth);
  task.a_scales = plain_scales(*task.format, unit_.depth);
  MacRecord record;
  if (!unit_.is_cast) {
    task.weight_format =
        weights != nullptr ? weights : one_of(unit_.weight_format.or_else(task.format).options);
    task.partials = one_of(unit_.partials.or_else(task.format).options);
    task.b.resize(unit_.depth);
    task.b_scales = plain_scales(*task.weight_format, unit_.depth);
    record = unit_.mac.record_for(*task.format, *task.weight_format);
  }
  task.result_format =
      result != nullptr ? result : one_of(unit_.result_format.or_else(task.partials).options);
  task.rounding = one_of(unit_.rounding.or_else(record.rounding).options);
  task.overflow = one_of(unit_.overflow.or_else(record.overflow).options);
  return task;
}

/// The model multiplies two scales in float32 unless they go into the products, so then they stay in its
/// range.
void CaseMaker::draw_scales(UnitCase& task) {
  const auto goes_into_products = [&] {
    const MacRecord record = record_for(unit_, task);
    return record.is_chained() && record.scales_products;
  };
  const int64_t widest = task.is_cast() || goes_into_products() ? 128 : 40;
  const auto reach = one_of<int64_t>({0, 3, 3, 10, widest});
  const auto draw = [&](const Format& format, std::vector<uint32_t>& codes) {
    for (uint32_t& code : codes) {
      const auto exponent = static_cast<int>(between(-reach, reach));
      const double value = std::ldexp(between(1 << 23, (1 << 24) - 1), exponent - 23);
      code = scale_code(format, between(0, 63) == 0 ? std::numeric_limits<double>::quiet_NaN() : value);
    }
  };
  draw(*task.format, task.a_scales);
  if (!task.is_cast()) draw(*task.weight_format, task.b_scales);
}

/// Fills the operands with random codes, whose magnitudes are within these percentages of the largest code.
void CaseMaker::fill(UnitCase& task, int64_t lowest_percent, int64_t highest_percent) {
  const auto draw = [&](const Format& format) {
    return finite_code(format, largest_code_of(format) * lowest_percent / 100,
                       largest_code_of(format) * highest_percent / 100);
  };
  for (uint32_t& code : task.a) code = draw(a_of(task));
  for (uint32_t& code : task.b) code = draw(b_of(task));
}

/// Returns a value of the format or the tie above it, most often near the ends of the range.
double CaseMaker::corner_value(const Format& format) {
  const int64_t top = largest_code_of(format);
  const auto normal = static_cast<int64_t>(format.lowest_normal_code());
  const auto code =
      one_of<int64_t>({0, 1, normal - 1, normal, top - 1, top, between(0, top), between(0, top)});
  const double step = code < top ? decode(format, code + 1) - decode(format, code)
                                 : decode(format, top) - decode(format, top - 1);
  const double magnitude = decode(format, code) + step * one_of<double>({0, 0.5, 0.5, 0.75, 1});
  return magnitude * one_of<double>({-1, 1});
}

/// The values of a block are corners of its elements, all times one power of two.
void CaseMaker::aim_cast(UnitCase& task) {
  std::vector<double> values(task.a.size());
  for (double& value : values) value = corner_value(task.result_format->element());
  const int64_t near_one = values.front() != 0 ? std::ilogb(values.front()) : 0;
  task.log2_scale = scale_near(one_of<int64_t>({0, between(-32, 31), near_one}));
  const int64_t shift =
      task.result_format->is_scaled() ? one_of<int64_t>({between(-8, 4), between(-150, 128)}) : 0;
  for (size_t lane = 0; lane < values.size(); ++lane) {
    const double value = std::ldexp(values[lane], static_cast<int>(shift) - task.log2_scale) /
                         scale_in_lane(*task.format, task.a_scales, lane);
    task.a[lane] =
        between(0, 16 * unit_.depth - 1) == 0 ? special_code(a_of(task)) : code_near(a_of(task), value);
  }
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
      task.a[lane] = encode(a_of(task), -decode(a_of(task), task.a[lane - 1]));
      task.b[lane] = task.b[lane - 1];
    }
    sum += product_at(task, lane);
  }
  task.c = between(0, 1) == 0 ? code_near(*task.partials, -sum) : 0;
}

/// Makes either `c` or a product half a unit in the last place of the other, or very nearly so.
void CaseMaker::aim_at_a_tie(UnitCase& task) {
  const size_t lane = between(0, unit_.depth - 1);
  const MacRecord mac = record_for(unit_, task);
  const int places = 1 + one_of<int>({mac.running_sum(*task.result_format).fraction_bits,
                                      task.result_format->fraction_bits, mac.alignment_bits.value_or(23)});
  const bool product_is_small = between(0, 1) == 0;
  const auto draw = [&](const Format& format) {
    return finite_code(format) & (product_is_small ? ~(format.lowest_normal_code() - 1) : ~uint64_t{0});
  };
  task.a[lane] = draw(a_of(task));
  task.b[lane] = draw(b_of(task));
  const double unscaled = product_at(task, lane);
  if (unscaled == 0 || !std::isfinite(unscaled)) return;
  task.log2_scale = scale_near(between(-4, 4) - std::ilogb(unscaled) - (product_is_small ? places : 0));
  const int exponent = std::ilogb(unscaled) + task.log2_scale;
  const double c = product_is_small ? std::ldexp(1 + std::ldexp(between(0, 7), 1 - places), exponent + places)
                                    : std::ldexp(1.0, exponent - places);
  task.c = code_near(*task.partials, c * one_of<double>({-1, 1}));
  if (unit_.depth == 1 || between(0, 1) == 0) return;
  task.a[(lane + 1) % unit_.depth] =
      finite_code(a_of(task), 1, std::min<int64_t>(2, largest_code_of(a_of(task))));
  task.b[(lane + 1) % unit_.depth] =
      finite_code(b_of(task), 1, std::min<int64_t>(2, largest_code_of(b_of(task))));
}

void CaseMaker::aim_at_subnormals(UnitCase& task) {
  fill(task, 0, between(0, 1) == 0 ? 10 : 50);
  for (uint32_t& code : task.a) {
    code = finite_code(a_of(task), 0, static_cast<int64_t>(a_of(task).lowest_normal_code()));
  }
  task.log2_scale = scale_near(between(-32, 0));
  task.c = finite_code(*task.partials, 0,
                       between(0, 2) * static_cast<int64_t>(task.partials->lowest_normal_code()));
}

/// Makes a sum just below the smallest normal value, where the two definitions of tininess differ.
void CaseMaker::aim_at_the_smallest_normal(UnitCase& task) {
  const size_t lane = between(0, unit_.depth - 1);
  const Format& result = *task.result_format;
  const double normal = std::ldexp(one_of<double>({-1, 1}), result.lowest_normal_exponent());
  const double product = between(0, 1) == 0
                             ? normal
                             : std::ldexp(-normal, -result.fraction_bits - static_cast<int>(between(0, 3)));
  task.c = product == normal ? 0 : encode(*task.partials, normal);
  task.a[lane] = encode(a_of(task), 1);
  task.b[lane] = finite_code(b_of(task), 1, largest_code_of(b_of(task)) / 2 + 1);
  task.a[lane] = code_near(a_of(task), product / product_at(task, lane));
}

void CaseMaker::aim_at_overflow(UnitCase& task) {
  fill(task, between(0, 100), 100);
  task.log2_scale = scale_near(between(-16, 40));
  task.c = finite_code(*task.partials, std::max<int64_t>(largest_code_of(*task.partials) - 2, 0),
                       largest_code_of(*task.partials));
}

/// Makes the largest sum of either sign, which needs every bit of the adder.
void CaseMaker::aim_at_the_largest_sum(UnitCase& task) {
  const auto either_end = [&](const Format& format) {
    return static_cast<uint32_t>(encode(format, one_of<double>({-2, 2}) * largest_value(format), saturating));
  };
  task.a.assign(task.a.size(), either_end(a_of(task)));
  task.b.assign(task.b.size(), either_end(b_of(task)));
  task.c = one_of<uint32_t>({0, either_end(*task.partials), finite_code(*task.partials)});
  task.log2_scale = scale_near(between(-32, 0));
}

void CaseMaker::aim_at_specials(UnitCase& task) {
  if (between(0, 3) > 0) fill(task, 30, 60);
  for (int64_t count = between(0, 3); count > 0; --count) {
    const size_t lane = between(0, unit_.depth - 1);
    if (between(0, 2) > 0) task.a[lane] = special_code(a_of(task));
    if (between(0, 2) > 0) task.b[lane] = special_code(b_of(task));
  }
  task.c = special_code(*task.partials);
}

UnitCase CaseMaker::corner() {
  constexpr std::array aims{
      &CaseMaker::aim_at_cancellation,        &CaseMaker::aim_at_a_tie,          &CaseMaker::aim_at_a_tie,
      &CaseMaker::aim_at_subnormals,          &CaseMaker::aim_at_overflow,       &CaseMaker::aim_at_specials,
      &CaseMaker::aim_at_the_smallest_normal, &CaseMaker::aim_at_the_largest_sum};
  UnitCase task = blank();
  draw_scales(task);
  (this->*(unit_.is_cast ? &CaseMaker::aim_cast : aims.at(between(0, std::ssize(aims) - 1))))(task);
  if (!unit_.has("c")) task.c = 0;
  return task;
}

UnitCase CaseMaker::random() {
  UnitCase task = blank();
  draw_scales(task);
  task.log2_scale = scale_near(between(0, 1) == 0 ? between(-32, 31) : between(-8, 2));
  if (unit_.is_cast) {
    for (uint32_t& code : task.a) code = any_code(a_of(task));
    // Among many wholly random codes one would nearly always swamp the block, or make it NaN.
    if (task.result_format->is_scaled() && between(0, 7) > 0) {
      const int64_t lowest_percent = between(0, 90);
      fill(task, lowest_percent, lowest_percent + between(0, 10));
    }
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
