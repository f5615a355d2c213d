#include "models/rtl/units/unit_case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "isa/numerics/units.hpp"

namespace tilesim {
namespace {

/// Returns a value and its code, as in "1.5 (0x3C)".
std::string decoded_text(const Format& format, uint32_t code) {
  if (uint64_t{code} >> format.bits != 0) return fmt::format("with bits beyond its own (0x{:X})", code);
  return fmt::format("{} (0x{:0{}X})", static_cast<float>(decode(format, code)), code, (format.bits + 3) / 4);
}

std::string list_text(const Format& format, const std::vector<uint32_t>& codes) {
  Names entries;
  for (const uint32_t code : codes) entries.push_back(decoded_text(format, code));
  return fmt::format("{} {}", format.name, joined(entries));
}

uint32_t read_code(const Yaml& value, const Format& format) {
  const std::string& text = value.as_text();
  uint64_t code = 0;
  const char* end = text.data() + text.size();
  if (!text.starts_with("0x") || text.size() == 2 || text.size() > 10 ||
      std::from_chars(text.data() + 2, end, code, 16).ptr != end || code >> format.bits != 0) {
    value.fail_expecting(fmt::format("a code of {}, such as 0x1", format.name));
  }
  return code;
}

std::vector<uint32_t> read_codes(const RtlUnit& unit, const Yaml& list, const Format& format) {
  const int64_t count = std::ssize(list.as_list());
  if (count > unit.depth || (count < unit.depth && !unit.has("count"))) {
    list.fail_expecting(fmt::format("{} codes", unit.depth));
  }
  std::vector<uint32_t> codes;
  for (const Yaml& item : list.children) codes.push_back(read_code(item, format));
  return codes;
}

template <class T>
T supported(const Yaml& value, const Setting<T>& setting, const T& option) {
  if (!setting.has(option)) value.fail(fmt::format("the unit's {} is never {}", value.key, value.scalar));
  return option;
}

const Format* read_format(const Yaml& value, const FormatSetting& setting) {
  return supported(value, setting, &format_named(value.as_text(), value.location));
}

void read_dot_case(const RtlUnit& unit, const Yaml& map, UnitCase& task) {
  const auto or_else = [](const FormatSetting& setting, const Format* leader) {
    return setting.options.empty() ? FormatSetting{{leader}} : setting;
  };
  task.weight_format = read_format(map.at("weight_format"), or_else(unit.weight_format, task.format));
  task.partials = read_format(map.at("partials"), unit.partials);
  task.result_format = read_format(map.at("result_format"), or_else(unit.result_format, task.partials));
  task.b = read_codes(unit, map.at("b"), *task.weight_format);
  if (task.b.size() != task.a.size()) map.at("b").fail_expecting("as many codes as a has");
  task.c = read_code(map.at("c"), *task.partials);
}

}  // namespace

Answer expected_answer(const RtlUnit& unit, const UnitCase& task) {
  const int log2_scale = low_six_bits(task.log2_scale);
  const Format& result = *task.result_format;
  if (unit.is_cast) {
    const uint64_t code =
        encode(result, decode(*task.format, task.a.front()), {log2_scale, task.rounding, task.overflow});
    return {static_cast<uint32_t>(code), task.checked && log2_scale != task.log2_scale};
  }
  const float sum =
      accumulate(unit.mac, {task.format, task.weight_format, &result, unit.depth},
                 static_cast<float>(decode(*task.partials, task.c)), decode_floats(*task.format, task.a),
                 decode_floats(*task.weight_format, task.b), log2_scale);
  return {static_cast<uint32_t>(encode(result, sum))};
}

bool agree(const UnitCase& task, const Answer& a, const Answer& b) {
  if (a.fault || b.fault) return a.fault == b.fault;
  const auto is_nan = [&](uint32_t code) {
    return uint64_t{code} >> task.result_format->bits == 0 && std::isnan(decode(*task.result_format, code));
  };
  return a.code == b.code || (is_nan(a.code) && is_nan(b.code));
}

std::string answer_text(const UnitCase& task, const Answer& answer) {
  return answer.fault ? "a range fault" : list_text(*task.result_format, {answer.code});
}

std::string operands_text(const UnitCase& task) {
  if (task.weight_format == nullptr) {
    return fmt::format("  value: {}\n  log2_scale: {}{}, rounding {}, overflow {}\n",
                       list_text(*task.format, task.a), task.log2_scale, task.checked ? "" : " unchecked",
                       name_of(task.rounding), name_of(task.overflow));
  }
  return fmt::format("  a: {}\n  b: {}\n  c: {}\n  log2_scale: {}\n", list_text(*task.format, task.a),
                     list_text(*task.weight_format, task.b), list_text(*task.partials, {task.c}),
                     task.log2_scale);
}

std::string case_yaml(const UnitCase& task) {
  const std::string common =
      fmt::format("case:\n  format: {}\n  result_format: {}\n  log2_scale: {}\n  a: [{:#x}]\n",
                  task.format->name, task.result_format->name, task.log2_scale, fmt::join(task.a, ", "));
  if (task.weight_format == nullptr) {
    return fmt::format("{}  checked: {}\n  rounding: {}\n  overflow: {}\n", common, task.checked,
                       name_of(task.rounding), name_of(task.overflow));
  }
  return fmt::format("{}  weight_format: {}\n  b: [{:#x}]\n  partials: {}\n  c: {:#x}\n", common,
                     task.weight_format->name, fmt::join(task.b, ", "), task.partials->name, task.c);
}

UnitCase read_case(const RtlUnit& unit, const Yaml& map) {
  Names keys =
      unit.is_cast ? Names{"checked", "rounding", "overflow"} : Names{"weight_format", "b", "partials", "c"};
  keys.insert(keys.end(), {"format", "result_format", "log2_scale", "a"});
  map.allow_only(keys);
  UnitCase task{read_format(map.at("format"), unit.format)};
  const int64_t scales = (int64_t{1} << unit.log2_scale_bits) / 2;
  task.log2_scale =
      static_cast<int32_t>(map.at("log2_scale").as_integer(-scales, std::max<int64_t>(scales - 1, 0)));
  task.a = read_codes(unit, map.at("a"), *task.format);
  if (!unit.is_cast) {
    read_dot_case(unit, map, task);
    return task;
  }
  task.result_format = read_format(map.at("result_format"), unit.result_format);
  task.checked = !unit.has("check") || map.at("checked").as_bool();
  task.rounding = supported(map.at("rounding"), unit.rounding,
                            rounding_named(map.at("rounding").as_text(), map.location));
  task.overflow = supported(map.at("overflow"), unit.overflow,
                            overflow_named(map.at("overflow").as_text(), map.location));
  return task;
}

}  // namespace tilesim
