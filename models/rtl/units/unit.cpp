#include "models/rtl/units/unit.hpp"

#include <fmt/format.h>

#include <limits>

#include "isa/io/format_file.hpp"
#include "isa/io/mac_file.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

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
    setting.codes.push_back(entry.as_integer(0, std::numeric_limits<int32_t>::max()));
  }
  if (setting.options.empty()) value.at("values").fail_expecting("at least one entry");
  return setting;
}

const Format* unit_format(const std::string& name, const Location& where) {
  const Format& format = format_named(name, where);
  if (!holds_exactly(formats::float32, format) || format.is_scaled()) {
    throw InputError(
        where,
        fmt::format("a unit is checked on floats of at most 32 bits without block scales, and not on {}",
                    name));
  }
  return &format;
}

const Format* partials_format(const std::string& name, const Location& where) {
  const Format& format = format_named(name, where);
  if (&format != &formats::float16 && &format != &formats::float32) {
    throw InputError(where, fmt::format("partials are float16 or float32, and not {}", name));
  }
  return &format;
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
  if (const Yaml* value = root.find("rounding")) unit.rounding = read_setting(*value, fixed_rounding);
  if (const Yaml* value = root.find("overflow")) unit.overflow = read_setting(*value, overflow_named);
  root.at("ports").at("value");
}

void check_one_width(const Yaml& value, const FormatSetting& setting) {
  for (const Format* format : setting.options) {
    if (format->bits != setting.options.front()->bits) value.fail_expecting("formats of one width");
  }
}

void read_dot(const Yaml& root, const fs::path& file, RtlUnit& unit) {
  unit.depth = root.at("depth").as_integer(1, 4096);
  unit.format = read_setting(root.at("format"), unit_format);
  check_one_width(root.at("format"), unit.format);
  const Format* weights = unit.format.options.front();
  if (const Yaml* value = root.find("weight_format")) {
    unit.weight_format = read_setting(*value, unit_format);
    check_one_width(*value, unit.weight_format);
    weights = unit.weight_format.options.front();
  }
  unit.partials = read_setting(root.at("partials"), partials_format);
  if (const Yaml* value = root.find("result_format")) {
    unit.result_format = read_setting(*value, partials_format);
  }
  const MacUnit mac = read_mac_unit(root.at("mac"), file.parent_path());
  const MacRecord* record = mac.find_record(*unit.format.options.front(), *weights);
  if (record == nullptr) root.at("mac").fail("the MAC unit has no record for the width of these operands");
  unit.mac = *record;
  for (const char* role : {"a", "b"}) root.at("ports").at(role);
}

void read_ports(const Yaml& root, RtlUnit& unit) {
  const Yaml& ports = root.at("ports");
  Names roles{"clock",     "reset",     "reset_n",    "in_valid", "in_ready",
              "out_valid", "out_ready", "log2_scale", "result"};
  const Names own = unit.is_cast ? Names{"value", "check", "fault"} : Names{"a", "b", "c", "count"};
  roles.insert(roles.end(), own.begin(), own.end());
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
  if (const Yaml* latency = root.find("latency")) unit.latency = latency->as_integer(0, 10'000);
  if (unit.latency.has_value() == unit.has("out_valid")) {
    ports.fail("to know when a result is there, give either 'latency' or the port out_valid");
  }
  if (unit.latency > 0 && !unit.has("clock")) ports.fail("a unit with a latency needs a clock");
  if (unit.has("log2_scale")) unit.log2_scale_bits = unit.has("fault") ? 32 : 6;
  if (const Yaml* bits = root.find("log2_scale_bits"); bits != nullptr && unit.has("log2_scale")) {
    unit.log2_scale_bits = bits->as_integer(2, unit.log2_scale_bits);
  }
  if (const Yaml* constants = root.find("constants")) unit.constants = constants->as_map();
}

std::map<std::string, std::string> read_words(const Yaml& root, const std::string& key) {
  std::map<std::string, std::string> words;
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
  RtlUnit unit{.is_cast = root.at("unit").as_choice({"cast", "dot"}) == 0,
               .rounding = {{Rounding::nearest_even}},
               .overflow = {{Overflow::nonfinite}}};
  Names keys{"version",    "unit",  "formats",   "sources", "include_folders", "defines", "top",
             "parameters", "ports", "constants", "latency", "log2_scale_bits", "case"};
  const Names own = unit.is_cast
                        ? Names{"from", "to", "rounding", "overflow"}
                        : Names{"depth", "format", "weight_format", "partials", "result_format", "mac"};
  keys.insert(keys.end(), own.begin(), own.end());
  root.allow_only(keys);
  unit.design = read_design(root, file);
  read_ports(root, unit);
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
