#include "models/rtl/units/case_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "isa/numerics/scaled/definition.hpp"
#include "models/rtl/units/case_classes.hpp"
#include "models/rtl/units/unit_words.hpp"

namespace tilesim {
namespace {

/// Returns a value and its code, as in "1.5 (0x3C)".
std::string code_text(const Format& format, double value, uint32_t code) {
  const std::string number =
      format.is_float() ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  return fmt::format("{} (0x{:0{}X})", number, code, (format.bits + 3) / 4);
}

/// Shows the codes in `lanes`, or else all of them.
std::string list_text(const Format& format, const std::vector<uint32_t>& codes,
                      const std::vector<uint32_t>& scales = {},
                      const std::optional<std::vector<size_t>>& lanes = std::nullopt) {
  Names entries;
  for (size_t lane = 0; lane < codes.size(); ++lane) {
    if (lanes && std::ranges::count(*lanes, lane) == 0) continue;
    entries.push_back(code_text(format.element(), decode(format.element(), codes[lane]), codes[lane]));
  }
  Names factors;
  for (const uint32_t code : scales) {
    const Scaling& scaling = format.scaling;
    factors.push_back(code_text(*scaling.scale, decode_scale(*scaling.element, *scaling.scale, code), code));
  }
  return fmt::format("{} {}{}", format.name, entries.empty() ? "0" : joined(entries),
                     factors.empty() ? "" : "; times " + joined(factors));
}

/// Returns the lanes that are not all zeros, or nothing if every lane is to be shown.
std::optional<std::vector<size_t>> shown_lanes(const UnitCase& task, bool is_sparse) {
  const std::vector<size_t> lanes = lanes_in_use(task);
  return is_sparse && lanes.size() < task.a.size() ? std::optional(lanes) : std::nullopt;
}

std::string answer_text(const UnitCase& task, const Answer& answer, bool is_sparse) {
  if (answer.fault) return "a range fault";
  std::string text = list_text(*task.result_format, answer.codes, answer.scales,
                               shown_lanes(task, is_sparse && task.is_cast()));
  if (answer.badly_padded) text += fmt::format(", with wrong bits above it (0x{:X})", *answer.badly_padded);
  for (size_t bit = 0; bit < flag_roles.size(); ++bit) {
    if ((answer.flags >> bit & 1) != 0) text += fmt::format(", {}", flag_roles.at(bit));
  }
  return text;
}

/// Describes the first result whose codes differ, or else the first of all.
std::string distance_text(const UnitCase& task, const Answer& expected, const Answer& answer) {
  const Format& format = task.result_format->element();
  size_t lane = 0;
  while (lane < expected.codes.size() && is_same_code(format, expected.codes[lane], answer.codes[lane])) {
    ++lane;
  }
  const bool differs = lane < expected.codes.size() && !answer.fault && expected.scales == answer.scales;
  if (!differs) lane = 0;
  const ExactValue exact = exact_values(task).at(lane);
  const std::string place = expected.codes.size() > 1 ? fmt::format(" in lane {}", lane) : "";
  std::string text =
      fmt::format("  exact{}: {}{}\n", place, exact.fits_a_double ? "" : "about ", exact.value);
  const std::optional<int64_t> distance = last_places_apart(format, expected.codes[lane], answer.codes[lane]);
  if (!differs || !distance) return text;
  const double unscaled = exact.value / scale_in_lane(*task.result_format, expected.scales, lane);
  const int exponent =
      format.is_float() ? std::max(std::ilogb(unscaled), format.lowest_normal_exponent()) : 0;
  const auto error = [&](const Answer& of) {
    return std::ldexp(decode(format, of.codes[lane]) - unscaled, format.fraction_bits - exponent);
  };
  const std::string errors =
      std::isfinite(error(expected)) && std::isfinite(error(answer))
          ? fmt::format("; from the exact value, the model is {:+.6g} and the RTL {:+.6g}", error(expected),
                        error(answer))
          : "";
  return fmt::format("{}  distance: {} in the last place{}\n", text, with_separators(*distance), errors);
}

uint32_t read_code(const Yaml& value, const Format& format) {
  const std::string& text = value.as_text();
  uint64_t code = 0;
  const char* end = text.data() + text.size();
  if (!text.starts_with("0x") || text.size() == 2 || text.size() > 10 ||
      std::from_chars(text.data() + 2, end, code, 16).ptr != end || code >> format.bits != 0) {
    value.fail_expecting(fmt::format("a code of {} bits, such as 0x1", format.bits));
  }
  return code;
}

std::vector<uint32_t> read_codes(const Yaml& list, const Format& format, int64_t fewest, int64_t most) {
  const int64_t count = std::ssize(list.as_list());
  if (count < fewest || count > most) list.fail_expecting(fmt::format("{} codes", most));
  std::vector<uint32_t> codes;
  for (const Yaml& item : list.children) codes.push_back(read_code(item, format));
  return codes;
}

std::vector<uint32_t> read_scales(const Yaml& map, const std::string& key, const Format& format,
                                  int64_t depth) {
  const int64_t count = scale_count(format, depth);
  return count > 0 ? read_codes(map.at(key), *format.scaling.scale, count, count) : std::vector<uint32_t>();
}

template <class T, class Read>
T read_option(const Yaml& value, const Setting<T>& setting, const Read& read) {
  const T option = read(value.as_text(), value.location);
  if (!setting.has(option)) value.fail(fmt::format("the unit's {} is never {}", value.key, value.scalar));
  return option;
}

/// A dot product follows the record unless the unit has modes of its own, so that a case replays after the
/// record has been mended.
void read_modes(const RtlUnit& unit, const Yaml& map, UnitCase& task) {
  if (!unit.rounding.options.empty()) {
    task.rounding = read_option(map.at("rounding"), unit.rounding, rounding_named);
  }
  if (!unit.overflow.options.empty()) {
    task.overflow = read_option(map.at("overflow"), unit.overflow, overflow_named);
  }
}

void read_dot_case(const RtlUnit& unit, const Yaml& map, UnitCase& task) {
  task.weight_format =
      read_option(map.at("weight_format"), unit.weight_format.or_else(task.format), unit_format);
  task.partials = read_option(map.at("partials"), unit.partials.or_else(task.format), unit_format);
  task.b = read_codes(map.at("b"), *task.weight_format, std::ssize(task.a), std::ssize(task.a));
  task.b_scales = read_scales(map, "b_scales", *task.weight_format, unit.depth);
  task.c = read_code(map.at("c"), *task.partials);
  const MacRecord record = unit.mac.record_for(*task.format, *task.weight_format);
  task.rounding = record.rounding;
  task.overflow = record.overflow;
}

std::string operands_text(const UnitCase& task, bool is_sparse) {
  const auto lanes = shown_lanes(task, is_sparse);
  const std::string head =
      lanes
          ? fmt::format("  lanes: {}\n", lanes->empty() ? "none" : fmt::format("{}", fmt::join(*lanes, ", ")))
          : "";
  const std::string a = list_text(*task.format, task.a, task.a_scales, lanes);
  const std::string modes =
      fmt::format("  log2_scale: {}{}, rounding {}, overflow {}\n", task.log2_scale,
                  task.checked ? "" : " unchecked", name_of(task.rounding), name_of(task.overflow));
  if (task.is_cast()) return fmt::format("{}  value: {}\n{}", head, a, modes);
  return fmt::format("{}  a: {}\n  b: {}\n  c: {}\n{}", head, a,
                     list_text(*task.weight_format, task.b, task.b_scales, lanes),
                     list_text(*task.partials, {task.c}), modes);
}

}  // namespace

std::string comparison_text(const UnitCase& task, const Answer& expected, const std::optional<Answer>& answer,
                            bool is_sparse) {
  std::string text = fmt::format("{}  model: {}\n  RTL: {}", operands_text(task, is_sparse),
                                 answer_text(task, expected, is_sparse),
                                 answer ? answer_text(task, *answer, is_sparse) : "nothing");
  if (!answer) return text;
  return fmt::format("{}\n{}  classes: {}; of the case, {}", text,
                     expected.fault ? "" : distance_text(task, expected, *answer),
                     joined(differences(task, expected, *answer).names()),
                     joined(classes_of(task, expected).names()));
}

std::string case_yaml(const UnitCase& task) {
  const auto list = [](std::string_view key, const std::vector<uint32_t>& codes) {
    return codes.empty() ? "" : fmt::format("  {}: [{:#x}]\n", key, fmt::join(codes, ", "));
  };
  const std::string common = fmt::format(
      "case:\n  format: {}\n  result_format: {}\n  log2_scale: {}\n  rounding: {}\n  overflow: {}\n{}{}",
      task.format->name, task.result_format->name, task.log2_scale, name_of(task.rounding),
      name_of(task.overflow), list("a", task.a), list("a_scales", task.a_scales));
  if (task.is_cast()) return fmt::format("{}  checked: {}\n", common, task.checked);
  return fmt::format("{}  weight_format: {}\n{}{}  partials: {}\n  c: {:#x}\n", common,
                     task.weight_format->name, list("b", task.b), list("b_scales", task.b_scales),
                     task.partials->name, task.c);
}

UnitCase read_case(const RtlUnit& unit, const Yaml& map) {
  Names keys = unit.is_cast ? Names{"checked"} : Names{"weight_format", "b", "b_scales", "partials", "c"};
  keys.insert(keys.end(), {"format", "result_format", "log2_scale", "rounding", "overflow", "a", "a_scales"});
  map.allow_only(keys);
  UnitCase task{read_option(map.at("format"), unit.format, unit_format)};
  const int64_t scales = (int64_t{1} << unit.log2_scale_bits) / 2;
  task.log2_scale =
      static_cast<int32_t>(map.at("log2_scale").as_integer(-scales, std::max<int64_t>(scales - 1, 0)));
  task.a = read_codes(map.at("a"), *task.format, unit.has("count") ? 1 : unit.depth, unit.depth);
  task.a_scales = read_scales(map, "a_scales", *task.format, unit.depth);
  if (!unit.is_cast) read_dot_case(unit, map, task);
  task.result_format =
      read_option(map.at("result_format"), unit.result_format.or_else(task.partials), unit_format);
  task.checked = !unit.has("check") || map.at("checked").as_bool();
  read_modes(unit, map, task);
  return task;
}

}  // namespace tilesim
