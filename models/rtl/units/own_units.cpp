#include "models/rtl/units/own_units.hpp"

#include <fmt/format.h>

#include "isa/io/mac_file.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

constexpr std::string_view handshake =
    "clock: clk_i, reset_n: rst_ni, in_valid: in_valid_i, in_ready: in_ready_o, out_valid: out_valid_o,\n"
    "        out_ready: out_ready_i, log2_scale: log2_scale_i";
/// The formats are in the order of their codes in float_pkg.sv.
constexpr std::array own_formats{&formats::float8_143,  &formats::float8_152, &formats::float8_e4m3fn,
                                 &formats::float8_e5m2, &formats::float16,    &formats::float32};
constexpr size_t fp8_format_count = 4;
constexpr int64_t deepest_dot_unit = 256;

std::string format_setting(std::string_view port, size_t count) {
  Names values;
  for (size_t code = 0; code < count; ++code) {
    values.push_back(fmt::format("{}: {}", own_formats.at(code)->name, code));
  }
  return fmt::format("{{port: {}, values: {{{}}}}}", port, joined(values));
}

RtlUnit unit_from(const std::string& text) {
  RtlUnit unit = read_unit(parse_yaml(text, "tilesim's own unit"), {});
  unit.description = text;
  return unit;
}

/// Returns the products per pass: whole groups for a chained record, or else one promotion interval.
int64_t depth_for(const MacRecord& mac, int64_t block_depth) {
  return mac.is_chained() ? round_up(block_depth, std::min(mac.terms, deepest_dot_unit + 1))
                          : mac.run_length(block_depth);
}

std::string operand_settings(const Format& operands) {
  if (operands.bits > 8) {
    return fmt::format("format: {}\nconstants: {{a_format_i: 0, b_format_i: 0}}\n",
                       operands.bits > 16 ? "float32" : "float16");
  }
  return fmt::format("format: {}\nweight_format: {}\n", format_setting("a_format_i", fp8_format_count),
                     format_setting("b_format_i", fp8_format_count));
}

}  // namespace

std::optional<uint32_t> own_format_code(const Format& format) {
  const auto* found = std::ranges::find(own_formats, &format);
  return found != own_formats.end() ? std::optional<uint32_t>(found - own_formats.begin()) : std::nullopt;
}

std::optional<std::string> dot_unit_lacks(const MacRecord& mac, int64_t block_depth) {
  if (!mac.alignment_bits && mac.terms > 1) return "exact alignment of more than one term";
  if (mac.rounds_before_summing()) return "product_format or tree_format";
  if (mac.overflow != Overflow::nonfinite) return "sums that saturate";
  if (mac.sum_format && (mac.sum_format->named != nullptr || mac.alignment_bits || !mac.is_chained())) {
    return "a sum_format other than that of 'ieee'";
  }
  if (depth_for(mac, block_depth) <= deepest_dot_unit) return std::nullopt;
  return fmt::format("groups or promotion intervals of more than {} products", deepest_dot_unit);
}

VerilogValues mac_parameters(const MacRecord& mac, int64_t depth) {
  VerilogValues values{
      {"Terms", std::to_string(std::min(mac.terms, depth))},
      {"AlignmentBits", std::to_string(mac.alignment_bits.value_or(-1))},
      {"FractionBits", std::to_string(mac.sum_format ? formats::float32.fraction_bits : mac.fraction_bits)},
      {"Rounding", fmt::format("3'd{}", static_cast<int>(mac.rounding))},
      {"Chained", fmt::format("1'b{:d}", mac.is_chained())}};
  // A copy of the RTL from before these two parameters still builds without them.
  if (mac.has_signed_zeros) values["SignedZeros"] = "1'b1";
  if (mac.sum_format) values["NarrowSums"] = "1'b1";
  return values;
}

RtlUnit own_cast_unit(const std::vector<std::filesystem::path>& sources) {
  return unit_from(fmt::format(R"(version: 1
unit: cast
{0}top: cast_unit
ports: {{{1}, check: check_i, value: code_i, result: code_o, fault: fault_o}}
cycles_per_case: 1
from: {2}
to: {3}
rounding: {{port: rounding_i, values: {{nearest_even: 0, nearest_away: 1, toward_zero: 2, up: 3, down: 4}}}}
overflow: {{port: saturate_i, values: {{nonfinite: 0, saturate: 1}}}}
)",
                               sources_yaml(sources), handshake, format_setting("from_i", own_formats.size()),
                               format_setting("to_i", own_formats.size())));
}

RtlUnit own_dot_unit(const std::vector<std::filesystem::path>& sources, const MacRecord& mac,
                     const Format& operands, int64_t block_depth) {
  if (const auto lacked = dot_unit_lacks(mac, block_depth)) {
    throw InputError("the RTL dot_unit does not implement " + *lacked);
  }
  const int64_t depth = depth_for(mac, block_depth);
  Names parameters{fmt::format("OperandWidth: {}, Depth: {}", 8 * operands.bytes(), depth)};
  for (const auto& [name, value] : mac_parameters(mac, depth)) {
    parameters.push_back(fmt::format("{}: {}", name, value));
  }
  MacRecord record = mac;
  record.operand_bits.reset();
  RtlUnit unit = unit_from(fmt::format(R"(version: 1
unit: dot
{}top: dot_unit
parameters: {{{}}}
ports: {{{}, a: a_i, b: b_i, count: count_i, c: c_i, result: d_o}}
cycles_per_case: 1
depth: {}
{}partials: {{port: c_is_half_i, values: {{float32: 0, float16: 1}}}}
result_format: {{port: d_is_half_i, values: {{float32: 0, float16: 1}}}}
mac: {}
)",
                                       sources_yaml(sources), joined(parameters), handshake, depth,
                                       operand_settings(operands), to_yaml({"", {record}})));
  require_format(unit, unit.format, operands);
  return unit;
}

void require_format(const RtlUnit& unit, const FormatSetting& setting, const Format& format) {
  if (setting.has(&format)) return;
  throw InputError(fmt::format("the RTL {} does not implement {}; here it has {}", unit.design.top,
                               format.name, joined(names_of(setting.options))));
}

}  // namespace tilesim
