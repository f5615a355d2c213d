#include "models/rtl/units/own_units.hpp"

#include <fmt/format.h>

#include "isa/io/mac_file.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

constexpr std::string_view handshake =
    "clock: clk_i, reset_n: rst_ni, in_valid: in_valid_i, in_ready: in_ready_o, out_valid: out_valid_o,\n"
    "        out_ready: out_ready_i, log2_scale: log2_scale_i";
constexpr std::string_view fp8_codes = "float8_143: 0, float8_152: 1, float8_e4m3fn: 2, float8_e5m2: 3";

RtlUnit unit_from(const std::string& text) {
  RtlUnit unit = read_unit(parse_yaml(text, "tilesim's own unit"), {});
  unit.description = text;
  return unit;
}

[[noreturn]] void refuse_missing(const std::string& what) {
  throw InputError("the RTL dot_unit does not implement " + what);
}

/// Returns the products per pass: whole groups for a chained record, or else one promotion interval.
int64_t depth_for(const MacRecord& mac, int64_t block_depth) {
  constexpr int64_t deepest = 256;
  if (!mac.alignment_bits && mac.terms > 1) refuse_missing("exact alignment of more than one term");
  const int64_t depth = mac.is_chained() ? round_up(block_depth, std::min(mac.terms, deepest + 1))
                                         : mac.run_length(block_depth);
  if (depth > deepest) {
    refuse_missing(fmt::format("groups or promotion intervals of more than {} products", deepest));
  }
  return depth;
}

std::string operand_settings(const Format& operands) {
  if (operands.bits > 8) {
    return fmt::format("format: {}\nconstants: {{a_format_i: 0, b_format_i: 0}}\n",
                       operands.bits > 16 ? "float32" : "float16");
  }
  return fmt::format(
      "format: {{port: a_format_i, values: {{{0}}}}}\nweight_format: {{port: b_format_i, values: {{{0}}}}}\n",
      fp8_codes);
}

}  // namespace

RtlUnit own_cast_unit(const std::vector<std::filesystem::path>& sources) {
  return unit_from(fmt::format(R"(version: 1
unit: cast
{0}top: cast_unit
ports: {{{1}, check: check_i, value: code_i, result: code_o, fault: fault_o}}
from: {{port: from_i, values: {{{2}, float16: 4, float32: 5}}}}
to: {{port: to_i, values: {{{2}, float16: 4, float32: 5}}}}
rounding: {{port: rounding_i, values: {{nearest_even: 0, nearest_away: 1, toward_zero: 2, up: 3, down: 4}}}}
overflow: {{port: saturate_i, values: {{nonfinite: 0, saturate: 1}}}}
)",
                               sources_yaml(sources), handshake, fp8_codes));
}

RtlUnit own_dot_unit(const std::vector<std::filesystem::path>& sources, const MacRecord& mac,
                     const Format& operands, int64_t block_depth) {
  const int64_t depth = depth_for(mac, block_depth);
  const std::string parameters = fmt::format(
      "OperandWidth: {}, Depth: {}, Terms: {}, AlignmentBits: {}, FractionBits: {}, Rounding: 3'd{}, "
      "Chained: 1'b{:d}",
      operands.is_scaled() ? 8 : 8 * operands.bytes(), depth, std::min(mac.terms, depth),
      mac.alignment_bits.value_or(-1), mac.fraction_bits, static_cast<int>(mac.rounding), mac.is_chained());
  MacRecord record = mac;
  record.operand_bits.reset();
  RtlUnit unit = unit_from(fmt::format(R"(version: 1
unit: dot
{}top: dot_unit
parameters: {{{}}}
ports: {{{}, a: a_i, b: b_i, count: count_i, c: c_i, result: d_o}}
depth: {}
{}partials: {{port: c_is_half_i, values: {{float32: 0, float16: 1}}}}
result_format: {{port: d_is_half_i, values: {{float32: 0, float16: 1}}}}
mac: {}
)",
                                       sources_yaml(sources), parameters, handshake, depth,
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
