#include "models/rtl/units/unit.hpp"

#include <fmt/format.h>

#include "isa/io/format_file.hpp"
#include "isa/io/mac_file.hpp"
#include "isa/io/unit_keys.hpp"
#include "models/rtl/units/unit_words.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr int64_t most_lanes = 4096;

uint32_t selecting_code(const Yaml& value) {
  const std::vector<bool> bits = read_bits(value);
  if (bits.size() > 32) value.fail_expecting("a number of at most 32 bits");
  uint32_t code = 0;
  for (size_t bit = 0; bit < bits.size(); ++bit) code |= (bits[bit] ? 1U : 0U) << bit;
  return code;
}

template <class Read>
auto read_setting(const Yaml& value, const Read& read_option) {
  Setting<decltype(read_option("", value.location))> setting;
  if (value.kind != Yaml::Kind::map) {
    setting.options.push_back(read_option(value.as_text(), value.location));
    return setting;
  }
  value.allow_only({"port", "values"});
  setting.port = value.at("port");
  for (const Yaml& entry : value.at("values").as_map()) {
    setting.options.push_back(read_option(entry.key, entry.location));
    setting.codes.push_back(selecting_code(entry));
  }
  if (setting.options.empty()) value.at("values").fail_expecting("at least one entry");
  return setting;
}

const Format* operand_format(const std::string& name, const Location& where) {
  const Format* format = unit_format(name, where);
  if (!format->is_float() && format->bits > 16) {
    throw InputError(where, fmt::format("integer operands have at most 16 bits, and {} has more", name));
  }
  return format;
}

const Format* partials_format(const std::string& name, const Location& where) {
  const Format* format = unit_format(name, where);
  if (format->is_scaled()) {
    throw InputError(where, fmt::format("partials have no block scales, and {} has", name));
  }
  return format;
}

bool has_scales(const FormatSetting& setting) {
  return std::ranges::any_of(setting.options, &Format::is_scaled);
}
bool has_floats(const FormatSetting& setting) {
  return std::ranges::any_of(setting.options, &Format::is_float);
}
bool has_integers(const FormatSetting& setting) {
  return !std::ranges::all_of(setting.options, &Format::is_float);
}

/// A role for scales is there exactly if one of its formats has them.
void check_scale_role(const Yaml& ports, const std::string& role, const FormatSetting& setting) {
  const Yaml* port = ports.find(role);
  if (port != nullptr && !has_scales(setting)) {
    port->fail(fmt::format("{} is only for a format with block scales", role));
  }
  if (has_scales(setting)) ports.at(role);
}

Rounding fixed_rounding(const std::string& name, const Location& where) {
  const Rounding rounding = rounding_named(name, where);
  if (rounding == Rounding::stochastic) {
    throw InputError(where, "stochastic rounding has no one right result to check");
  }
  return rounding;
}

void read_cast(const Yaml& root, RtlUnit& unit) {
  unit.format = read_setting(root.at("from"), unit_format);
  unit.result_format = read_setting(root.at("to"), unit_format);
  unit.rounding = unit.rounding.or_else(Rounding::nearest_even);
  unit.overflow = unit.overflow.or_else(Overflow::nonfinite);
  const bool has_blocks = has_scales(unit.format) || has_scales(unit.result_format);
  if (has_blocks || root.find("depth") != nullptr) unit.depth = root.at("depth").as_integer(1, most_lanes);
  const Yaml& ports = root.at("ports");
  ports.at("value");
  check_scale_role(ports, "value_scale", unit.format);
  check_scale_role(ports, "result_scale", unit.result_format);
  if (has_scales(unit.result_format) && unit.reported_flags != 0) {
    ports.fail("a cast to a format with block scales has no exception flags to check");
  }
}

void read_mac(const Yaml& root, const fs::path& file, RtlUnit& unit) {
  if (!has_floats(unit.result_formats()) && root.find("mac") == nullptr) return;
  unit.mac = read_mac_unit(root.at("mac"), file.parent_path());
  for (const Format* inputs : unit.format.options) {
    for (const Format* weights : unit.weight_format.or_else(inputs).options) {
      if (unit.mac.find_record(*inputs, *weights) != nullptr) continue;
      root.at("mac").fail("the MAC unit has no record for the width of these operands");
    }
  }
}

void check_sums(const Yaml& root, const RtlUnit& unit) {
  if (!has_integers(unit.addend_formats()) && !has_integers(unit.result_formats())) return;
  for (const FormatSetting* setting :
       {&unit.format, &unit.weight_format, &unit.partials, &unit.result_format}) {
    if (has_floats(*setting)) {
      root.fail("if partials or the result may be an integer, every format must be one");
    }
  }
  if (unit.has("log2_scale")) unit.ports.at("log2_scale").fail("a sum of integers has no log2_scale");
}

void read_dot(const Yaml& root, const fs::path& file, RtlUnit& unit) {
  unit.depth = root.at("depth").as_integer(1, most_lanes);
  unit.format = read_setting(root.at("format"), operand_format);
  if (const Yaml* value = root.find("weight_format")) {
    unit.weight_format = read_setting(*value, operand_format);
  }
  // A lone multiply-add often has one format, but a forgotten key is likelier in any other unit.
  if (root.find("partials") != nullptr || unit.depth > 1 || has_scales(unit.format)) {
    unit.partials = read_setting(root.at("partials"), partials_format);
  }
  if (const Yaml* value = root.find("result_format")) {
    unit.result_format = read_setting(*value, partials_format);
  }
  check_sums(root, unit);
  read_mac(root, file, unit);
  const Yaml& ports = root.at("ports");
  for (const char* role : {"a", "b"}) ports.at(role);
  check_scale_role(ports, "a_scale", unit.format);
  check_scale_role(ports, "b_scale", unit.weight_formats());
}

void read_ports(const Yaml& ports, RtlUnit& unit) {
  Names roles{"clock",     "reset",     "reset_n",    "in_valid", "in_ready",
              "out_valid", "out_ready", "log2_scale", "result",   "flags"};
  const Names own = unit.is_cast ? Names{"value", "value_scale", "result_scale", "check", "fault"}
                                 : Names{"a", "b", "c", "a_scale", "b_scale", "count"};
  roles.insert(roles.end(), own.begin(), own.end());
  roles.insert(roles.end(), flag_roles.begin(), flag_roles.end());
  ports.allow_only(roles);
  ports.at("result");
  for (const Yaml& port : ports.as_map()) unit.ports[port.key_word()] = port;
  for (const auto& [role, needed] : {std::pair{"in_ready", "in_valid"},
                                     {"out_ready", "out_valid"},
                                     {"out_valid", "in_valid"},
                                     {"in_ready", "out_valid"},
                                     {"in_valid", "clock"},
                                     {"check", "fault"},
                                     {"fault", "log2_scale"}}) {
    if (unit.has(role) && !unit.has(needed)) {
      ports.at(role).fail(fmt::format("a unit with {} needs {} too", role, needed));
    }
  }
  if (unit.has("reset") && unit.has("reset_n")) ports.at("reset").fail("give reset or reset_n, not both");
  for (uint32_t bit = 1; const char* role : flag_roles) {
    if (unit.has(role) && unit.has("flags")) ports.at(role).fail("give flags or the single ones, not both");
    unit.reported_flags |= unit.has(role) || unit.has("flags") ? bit : 0;
    bit *= 2;
  }
}

void read_timing(const Yaml& root, RtlUnit& unit) {
  if (const Yaml* latency = root.find("latency")) unit.latency = latency->as_integer(0, 10'000);
  if (unit.latency.has_value() == unit.has("out_valid")) {
    root.at("ports").fail("to know when a result is there, give either 'latency' or the port out_valid");
  }
  if (unit.latency > 0 && !unit.has("clock")) root.at("ports").fail("a unit with a latency needs a clock");
  if (const Yaml* cycles = root.find("cycles_per_case")) {
    if (!unit.has("in_ready")) cycles->fail("a unit without in_ready takes a case in every cycle");
    unit.cycles_per_case = cycles->as_integer(1, 10'000);
  }
}

void read_conventions(const Yaml& root, RtlUnit& unit) {
  if (unit.has("log2_scale")) unit.log2_scale_bits = unit.has("fault") ? 32 : 6;
  if (const Yaml* bits = root.find("log2_scale_bits"); bits != nullptr && unit.has("log2_scale")) {
    unit.log2_scale_bits = bits->as_integer(2, unit.log2_scale_bits);
  }
  if (const Yaml* value = root.find("constants")) unit.constants = value->as_map();
  if (const Yaml* value = root.find("rounding")) unit.rounding = read_setting(*value, fixed_rounding);
  if (const Yaml* value = root.find("overflow")) unit.overflow = read_setting(*value, overflow_named);
  unit.tininess = read_tininess(root);
  if (const Yaml* value = root.find("waive")) unit.waivers = value->as_one_or_more();
  unit.is_nan_boxed = root.flag("nan_boxed");
}

VerilogValues read_words(const Yaml& root, const std::string& key) {
  VerilogValues words;
  if (root.find(key) == nullptr) return words;
  for (const Yaml& entry : root.at(key).as_map()) words[entry.key] = entry.as_text();
  return words;
}

RtlDesign read_design(const Yaml& root, const fs::path& file) {
  RtlDesign design{read_paths(root, "sources", file), root.at("top").as_text(),
                   read_words(root, "parameters"), read_words(root, "defines"),
                   read_paths(root, "include_folders", file)};
  for (const fs::path& source : design.sources) design.include_folders.push_back(source.parent_path());
  design.folder = fs::current_path() / file.parent_path();
  if (const Yaml* flags = root.find("verilator_flags")) {
    for (const Yaml& flag : flags->as_list()) design.verilator_flags.push_back(flag.as_text());
  }
  return design;
}

}  // namespace

std::vector<fs::path> read_paths(const Yaml& root, const std::string& key, const fs::path& file) {
  std::vector<fs::path> paths;
  const Yaml* value = root.find(key);
  if (value == nullptr) return paths;
  for (const Yaml& item : value->as_one_or_more()) {
    std::error_code error;
    if (!fs::exists(paths.emplace_back(fs::absolute(file.parent_path() / item.as_text())), error)) {
      item.fail(fmt::format("'{}' does not exist", (file.parent_path() / item.scalar).string()));
    }
  }
  return paths;
}

std::string sources_yaml(const std::vector<fs::path>& sources) {
  std::string text = sources.empty() ? "" : "sources:\n";
  for (const fs::path& source : sources) text += fmt::format("  - {}\n", in_quotes(source.string()));
  return text;
}

RtlUnit read_unit(const Yaml& root, const fs::path& file) {
  check_file_version(root);
  define_formats(root);
  RtlUnit unit{.is_cast = root.at("unit").as_choice({"cast", "dot"}) == 0};
  Names keys{"version",
             "unit",
             "formats",
             "sources",
             "include_folders",
             "defines",
             "verilator_flags",
             "top",
             "parameters",
             "ports",
             "constants",
             "latency",
             "cycles_per_case",
             "depth",
             "log2_scale_bits",
             "rounding",
             "overflow",
             "nan_boxed",
             "tininess",
             "waive",
             "case"};
  const Names own = unit.is_cast ? Names{"from", "to"}
                                 : Names{"format", "weight_format", "partials", "result_format", "mac"};
  keys.insert(keys.end(), own.begin(), own.end());
  root.allow_only(keys);
  unit.design = read_design(root, file);
  read_ports(root.at("ports"), unit);
  read_timing(root, unit);
  read_conventions(root, unit);
  if (unit.is_cast) {
    read_cast(root, unit);
  } else {
    read_dot(root, file, unit);
  }
  unit.description =
      fmt::format("version: 1\nunit_file: {}\n", in_quotes(fs::absolute(file.empty() ? "." : file).string()));
  return unit;
}

}  // namespace tilesim
