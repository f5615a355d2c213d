#include "models/rtl/units/unit_case.hpp"

#include <cmath>
#include <numeric>

#include "isa/numerics/scaled/definition.hpp"
#include "isa/numerics/units.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// A scale for the whole tensor, if the format has one, counts as 1.
void cast_block(const Scaling& scaling, std::span<const double> values, const CastMode& mode,
                Answer& answer) {
  double largest = 0;
  for (const double value : values) largest = std::isnan(value) ? value : std::max(largest, std::abs(value));
  const uint32_t code = answer.scales.emplace_back(scale_code_for(scaling, largest, 1));
  const float scale = decode_scale(*scaling.element, *scaling.scale, code);
  for (const double value : values) answer.codes.push_back(encode_element(scaling, value, scale, mode));
}

Answer cast_result(const UnitCase& task, ExceptionFlags* flags) {
  const Format& to = *task.result_format;
  const CastMode mode{0, task.rounding, task.overflow};
  std::vector<double> values;
  for (const uint32_t code : task.a) {
    const double value =
        decode(task.format->element(), code) * scale_in_lane(*task.format, task.a_scales, values.size());
    values.push_back(std::ldexp(value, low_six_bits(task.log2_scale)));
    if (flags == nullptr) continue;
    flags->note_operand(task.format->element(), code);
    flags->note_rounding(to, values.back(), mode);
  }
  Answer answer{.fault = task.checked && low_six_bits(task.log2_scale) != task.log2_scale};
  const size_t block = to.scaling.block.length > 0 ? to.scaling.block.length : values.size();
  for (size_t first = 0; to.is_scaled() && first < values.size(); first += block) {
    cast_block(to.scaling, std::span(values).subspan(first, std::min(block, values.size() - first)), mode,
               answer);
  }
  for (size_t lane = 0; !to.is_scaled() && lane < values.size(); ++lane) {
    answer.codes.push_back(encode(to, values[lane], mode));
  }
  return answer;
}

}  // namespace

int64_t scale_count(const Format& format, int64_t depth) {
  if (!format.is_scaled()) return 0;
  return format.scaling.block.length > 0 ? ceil_div(depth, format.scaling.block.length) : 1;
}

LaneShape code_lanes(const FormatSetting& formats, int64_t count) {
  LaneShape shape{count};
  for (const Format* format : formats.options) shape.bits = std::max(shape.bits, format->bits);
  return shape;
}

LaneShape scale_lanes(const FormatSetting& formats, int64_t depth) {
  LaneShape shape;
  for (const Format* format : formats.options) {
    if (!format->is_scaled()) continue;
    shape = {std::max(shape.count, scale_count(*format, depth)),
             std::max(shape.bits, format->scaling.scale->bits)};
  }
  return shape;
}

float scale_in_lane(const Format& format, std::span<const uint32_t> scales, size_t lane) {
  if (!format.is_scaled()) return 1;
  const Scaling& scaling = format.scaling;
  return decode_scale(*scaling.element, *scaling.scale,
                      scales[scaling.block.length > 0 ? lane / scaling.block.length : 0]);
}

MacRecord record_for(const RtlUnit& unit, const UnitCase& task) {
  MacRecord record = unit.mac.record_for(*task.format, *task.weight_format);
  record.rounding = task.rounding;
  record.overflow = task.overflow;
  return record;
}

uint32_t dot_result(const MacRecord& mac, const UnitCase& task, int64_t depth, ExceptionFlags* flags) {
  DotCodes dot{task.a, task.b, task.c, low_six_bits(task.log2_scale)};
  const int64_t run = std::gcd(task.format->scaling.block.length, task.weight_format->scaling.block.length);
  dot.run = run > 0 ? run : depth;
  const bool is_scaled = task.format->is_scaled() || task.weight_format->is_scaled();
  for (size_t lane = 0; is_scaled && lane < task.a.size(); lane += dot.run) {
    dot.scales.push_back({scale_in_lane(*task.format, task.a_scales, lane),
                          scale_in_lane(*task.weight_format, task.b_scales, lane)});
  }
  return accumulate(mac, {&task.format->element(), &task.weight_format->element(), task.result_format, depth},
                    dot, flags, task.partials);
}

Answer expected_answer(const RtlUnit& unit, const UnitCase& task) {
  ExceptionFlags flags{unit.tininess};
  ExceptionFlags* wanted = unit.reported_flags != 0 ? &flags : nullptr;
  Answer answer = task.is_cast() ? cast_result(task, wanted)
                                 : Answer{{dot_result(record_for(unit, task), task, unit.depth, wanted)}};
  answer.flags = flags.raised & unit.reported_flags;
  return answer;
}

bool is_same_code(const Format& format, uint64_t a, uint64_t b) {
  return a == b || (std::isnan(decode(format, a)) && std::isnan(decode(format, b)));
}

std::vector<size_t> lanes_in_use(const UnitCase& task) {
  std::vector<size_t> lanes;
  for (size_t lane = 0; lane < task.a.size(); ++lane) {
    if (task.a[lane] != 0 || (!task.is_cast() && task.b[lane] != 0)) lanes.push_back(lane);
  }
  return lanes;
}

}  // namespace tilesim
