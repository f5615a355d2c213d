#include "models/rtl/units/unit_pins.hpp"

#include <algorithm>
#include <bit>

namespace tilesim {
namespace {

int64_t bits_for(int64_t number) {
  return static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(number)));
}

uint64_t low_bits(uint64_t value, int64_t bits) {
  return bits < 64 ? value & ((uint64_t{1} << bits) - 1) : value;
}

void drive_scales(const Signal& lanes, std::span<const uint32_t> scales) {
  for (size_t lane = 0; lane < lanes.parts.size(); ++lane) {
    lanes.parts[lane].set(lane < scales.size() ? scales[lane] : 0);
  }
}

}  // namespace

UnitPins::UnitPins(const RtlUnit& unit, const RtlModel& model)
    : unit_(unit), wiring_(model, unit.design.top) {
  clock = single("clock");
  reset = single(unit.has("reset") ? "reset" : "reset_n");
  in_valid = role("in_valid", true);
  in_ready = role("in_ready", false);
  out_valid = role("out_valid", false);
  out_ready = role("out_ready", true);
  connect_data();
  for (const Yaml& constant : unit.constants) wiring_.drive_constant(constant);
  wiring_.check_all_driven(unit.ports.at("result"));
}

Signal UnitPins::role(const std::string& name, bool is_input, int64_t fewest_bits, int64_t most_bits) {
  return unit_.has(name) ? wiring_.whole(unit_.ports.at(name), is_input, fewest_bits, most_bits) : Signal();
}

Port UnitPins::single(const std::string& name) {
  const Signal signal = role(name, true);
  if (signal.parts.size() > 1) unit_.ports.at(name).fail_expecting("one port");
  return signal.exists() ? signal.parts.front() : Port();
}

Signal UnitPins::lanes(const std::string& name, bool is_input, const LaneShape& shape, bool is_padded) {
  if (!unit_.has(name)) return {};
  return wiring_.lanes(unit_.ports.at(name), is_input, shape.count, shape.bits, is_padded ? 64 : shape.bits);
}

template <class T>
Signal UnitPins::selector(const Setting<T>& setting) {
  return setting.port ? wiring_.whole(*setting.port, true, bits_for(std::ranges::max(setting.codes)), 64)
                      : Signal();
}

void UnitPins::connect_data() {
  // In a packed port of several lanes, spare bits are more likely a wrong depth than padding.
  const bool is_padded = unit_.depth == 1 || unit_.is_nan_boxed;
  const int64_t depth = unit_.depth;
  a_ = lanes(unit_.is_cast ? "value" : "a", true, code_lanes(unit_.format, depth), is_padded);
  b_ = lanes("b", true, code_lanes(unit_.weight_formats(), depth), is_padded);
  c_ = lanes("c", true, code_lanes(unit_.addend_formats(), 1), true);
  a_scales_ = lanes(unit_.is_cast ? "value_scale" : "a_scale", true, scale_lanes(unit_.format, depth));
  b_scales_ = lanes("b_scale", true, scale_lanes(unit_.weight_formats(), depth));
  count_ = role("count", true, bits_for(unit_.depth), 64);
  log2_scale_ = role("log2_scale", true, unit_.log2_scale_bits, 64);
  check_ = role("check", true);
  result_ = lanes("result", false, code_lanes(unit_.result_formats(), unit_.is_cast ? depth : 1),
                  is_padded || !unit_.is_cast);
  result_scales_ = lanes("result_scale", false, scale_lanes(unit_.result_formats(), depth));
  fault_ = role("fault", false);
  flags_ = role("flags", false, flag_roles.size(), flag_roles.size());
  for (size_t bit = 0; bit < flag_roles.size(); ++bit) {
    single_flags_.at(bit) = role(flag_roles.at(bit), false);
  }
  format_ = selector(unit_.format);
  weight_format_ = selector(unit_.weight_format);
  partials_ = selector(unit_.partials);
  result_format_ = selector(unit_.result_format);
  rounding_ = selector(unit_.rounding);
  overflow_ = selector(unit_.overflow);
}

uint64_t UnitPins::padded(const Format& format, uint32_t code) const {
  if (!format.is_float()) return decode_integer(format, code);
  return unit_.is_nan_boxed ? ~uint64_t{0} << format.bits | code : code;
}

void UnitPins::drive_codes(const Signal& lanes, const Format& format, std::span<const uint32_t> codes) const {
  for (size_t lane = 0; lane < lanes.parts.size(); ++lane) {
    lanes.parts[lane].set(padded(format.element(), lane < codes.size() ? codes[lane] : 0));
  }
}

void UnitPins::drive(const UnitCase& task) const {
  drive_codes(a_, *task.format, task.a);
  drive_scales(a_scales_, task.a_scales);
  if (!unit_.is_cast) {
    drive_codes(b_, *task.weight_format, task.b);
    drive_scales(b_scales_, task.b_scales);
    drive_codes(c_, *task.partials, {&task.c, 1});
  }
  count_.set(task.a.size());
  log2_scale_.set(int64_t{task.log2_scale});
  check_.set(task.checked ? 1 : 0);
  format_.set(unit_.format.code_of(task.format));
  weight_format_.set(unit_.weight_format.code_of(task.weight_format));
  partials_.set(unit_.partials.code_of(task.partials));
  result_format_.set(unit_.result_format.code_of(task.result_format));
  rounding_.set(unit_.rounding.code_of(task.rounding));
  overflow_.set(unit_.overflow.code_of(task.overflow));
}

Answer UnitPins::answer(const UnitCase& task) const {
  const Format& format = *task.result_format;
  Answer answer{.flags = static_cast<uint32_t>(flags_.get()), .fault = fault_.get() != 0};
  for (const Port& lane : result_.parts) {
    const uint64_t bits = lane.get();
    const uint32_t code = answer.codes.emplace_back(low_bits(bits, format.bits));
    if (bits != low_bits(padded(format.element(), code), lane.bits())) answer.badly_padded = bits;
  }
  for (int64_t block = 0; block < scale_count(format, unit_.depth); ++block) {
    answer.scales.push_back(low_bits(result_scales_.parts[block].get(), format.scaling.scale->bits));
  }
  for (size_t bit = 0; bit < flag_roles.size(); ++bit) answer.flags |= single_flags_.at(bit).get() << bit;
  return answer;
}

}  // namespace tilesim
