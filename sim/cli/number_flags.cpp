#include "sim/cli/number_flags.hpp"

#include <limits>

#include "isa/io/format_file.hpp"
#include "isa/io/mac_file.hpp"
#include "support/files.hpp"

namespace tilesim {

Flag define_flag() {
  return {"define", "FILE", "know the formats under this YAML file's 'formats' key", true};
}

void read_definitions(const Arguments& arguments) {
  for (const std::string& file : arguments.all("define")) {
    const Yaml document = parse_yaml(read_yaml_text(file), file);
    check_file_version(document);
    document.at("formats");
    define_formats(document);
  }
}

Flag rounding_flag() {
  return {"rounding", "MODE", "nearest_even (default), nearest_away, toward_zero, up, down or stochastic"};
}

Rounding read_rounding(const Arguments& arguments) {
  return rounding_named(arguments.text("rounding").value_or("nearest_even"), Arguments::location("rounding"));
}

uint64_t read_seed(const Arguments& arguments) {
  return arguments.integer("seed", 0, std::numeric_limits<int64_t>::max()).value_or(0);
}

int read_log2_scale(const Arguments& arguments) {
  return static_cast<int>(arguments.integer("log2-scale", lowest_log2_scale, highest_log2_scale).value_or(0));
}

MacUnit read_mac(const std::string& text) {
  if (text.starts_with('{') || text.starts_with('[')) return read_mac_unit(parse_yaml(text, "--mac"));
  return read_mac_unit({Yaml::Kind::scalar, "--mac", Arguments::location("mac"), text});
}

const Format* read_format(const Arguments& arguments, const std::string& flag) {
  return arguments.has(flag) ? &required_format(arguments, flag) : nullptr;
}

const Format& required_format(const Arguments& arguments, const std::string& flag) {
  return format_named(arguments.required(flag), Arguments::location(flag));
}

}  // namespace tilesim
