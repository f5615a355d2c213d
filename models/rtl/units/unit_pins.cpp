#include "models/rtl/units/unit_pins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace tilesim {
namespace {

int64_t widest(const FormatSetting& setting) {
  int bits = 0;
  for (const Format* format : setting.options) bits = std::max(bits, format->bits);
  return bits;
}

int64_t bits_for(int64_t number) {
  return static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(number)));
}

}  // namespace

UnitPins::UnitPins(const RtlUnit& unit, const RtlModel& model) : unit_(unit), model_(model) {
  clock = role("clock", true);
  reset = role(unit.has("reset") ? "reset" : "reset_n", true);
  in_valid = role("in_valid", true);
  in_ready = role("in_ready", false);
  out_valid = role("out_valid", false);
  out_ready = role("out_ready", true);
  connect_data();
  for (const Yaml& constant : unit.constants) {
    const int64_t value = constant.as_integer(0, std::numeric_limits<int64_t>::max());
    connect({Yaml::Kind::scalar, "the constant", constant.location, constant.key}, true, bits_for(value),
            1 << 20)
        .set(value);
  }
  for (const std::string& name : model.input_names()) {
    if (std::count(driven_.begin(), driven_.end(), name) > 0) continue;
    unit.ports.at("result").fail(
        fmt::format("nothing drives the input '{}' of {}; give it a role, or a value under 'constants'", name,
                    unit.design.top));
  }
}

Port UnitPins::connect(const Yaml& name, bool is_input, int64_t fewest_bits, int64_t most_bits) {
  const Port port =
      is_input ? model_.input(name.as_text(), name.location) : model_.output(name.as_text(), name.location);
  if (port.bits() < fewest_bits || port.bits() > most_bits) {
    name.fail(fmt::format("'{}' has {} bits, and {} needs {} {}", name.scalar, port.bits(), name.key,
                          port.bits() < fewest_bits ? "at least" : "at most",
                          port.bits() < fewest_bits ? fewest_bits : most_bits));
  }
  if (is_input && std::count(driven_.begin(), driven_.end(), name.scalar) > 0) {
    name.fail(fmt::format("'{}' is driven twice", name.scalar));
  }
  driven_.push_back(name.scalar);
  return port;
}

Port UnitPins::role(const std::string& name, bool is_input, int64_t fewest_bits, int64_t most_bits) {
  return unit_.has(name) ? connect(unit_.ports.at(name), is_input, fewest_bits, most_bits) : Port();
}

Port UnitPins::operands(const std::string& name, int64_t fewest_bits, int64_t most_bits) {
  const Port port = role(name, true, fewest_bits, most_bits);
  if (port.elements() > 1 && port.elements() != unit_.depth) {
    const Yaml& given = unit_.ports.at(name);
    given.fail(
        fmt::format("'{}' is an unpacked array of {}, and {} needs one element for each operand, so {}",
                    given.scalar, port.elements(), name, unit_.depth));
  }
  return port;
}

template <class T>
Port UnitPins::selector(const Setting<T>& setting) {
  return setting.port ? connect(*setting.port, true,
                                bits_for(*std::max_element(setting.codes.begin(), setting.codes.end())))
                      : Port();
}

void UnitPins::connect_data() {
  const int64_t a_bits = unit_.depth * widest(unit_.format);
  const int64_t b_bits =
      unit_.weight_format.options.empty() ? a_bits : unit_.depth * widest(unit_.weight_format);
  a_ = unit_.is_cast ? operands("value", a_bits, 64) : operands("a", a_bits, a_bits);
  b_ = operands("b", b_bits, b_bits);
  c_ = role("c", true, widest(unit_.partials), 64);
  count_ = role("count", true, bits_for(unit_.depth), 64);
  log2_scale_ = role("log2_scale", true, unit_.log2_scale_bits, 64);
  check_ = role("check", true);
  result_ = role("result", false,
                 widest(unit_.result_format.options.empty() ? unit_.partials : unit_.result_format), 32);
  fault_ = role("fault", false);
  format_ = selector(unit_.format);
  weight_format_ = selector(unit_.weight_format);
  partials_ = selector(unit_.partials);
  result_format_ = selector(unit_.result_format);
  rounding_ = selector(unit_.rounding);
  overflow_ = selector(unit_.overflow);
}

void UnitPins::drive(const UnitCase& task) const {
  a_.set_lanes(task.a, task.format->bits);
  if (!unit_.is_cast) b_.set_lanes(task.b, task.weight_format->bits);
  c_.set(task.c);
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

}  // namespace tilesim
