#include "sim/cli/arguments.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/variables_map.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "support/yaml.hpp"

namespace tilesim {
namespace {

namespace po = boost::program_options;

po::options_description description_of(const std::vector<Flag>& flags) {
  constexpr unsigned line_length = 120;
  po::options_description description(line_length);
  auto add = description.add_options();
  for (const Flag& flag : flags) {
    if (flag.value.empty()) {
      add(flag.name.c_str(), flag.help.c_str());
    } else if (flag.repeatable) {
      add(flag.name.c_str(), po::value<Names>()->value_name(flag.value + " ..."), flag.help.c_str());
    } else {
      add(flag.name.c_str(), po::value<std::string>()->value_name(flag.value), flag.help.c_str());
    }
  }
  return description;
}

/// Wraps a flag's text as YAML, so that its number is parsed and checked like a number in a file.
Yaml as_value(const std::string& flag, const std::string& text) {
  return {.kind = Yaml::Kind::scalar, .key = "--" + flag, .scalar = text};
}

}  // namespace

Arguments::Arguments(const Names& words, const Names& operand_names, const std::vector<Flag>& flags) {
  // Flags have no abbreviations, which a later flag could break, and no short forms, so that -3 is a value.
  namespace style = po::command_line_style;
  const po::options_description description = description_of(flags);
  po::variables_map given;
  try {
    const po::parsed_options parsed =
        po::command_line_parser(words)
            .options(description)
            .style(style::allow_long | style::long_allow_adjacent | style::long_allow_next)
            .run();
    po::store(parsed, given);
    operands_ = po::collect_unrecognized(parsed.options, po::include_positional);
  } catch (const po::unknown_option& error) {
    Names names;
    for (const Flag& flag : flags) names.push_back("--" + flag.name);
    const std::string word = error.get_option_name();
    throw InputError(unknown_name_message("flag", word.substr(0, word.find('=')), names));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
  for (const Flag& flag : flags) {
    if (given.count(flag.name) == 0) continue;
    values_[flag.name] =
        flag.repeatable ? given[flag.name].as<Names>() : Names{given[flag.name].as<std::string>()};
    // Boost takes the next word for a value even if it is a flag, as in `--json --timing-only`.
    const auto is_missing = [](const std::string& value) { return value.empty() || value.starts_with("--"); };
    if (!flag.value.empty() &&
        std::any_of(values_[flag.name].begin(), values_[flag.name].end(), is_missing)) {
      throw InputError(location(flag.name), flag.value + " is missing");
    }
  }
  if (operands_.size() < operand_names.size() && !operand_names[operands_.size()].starts_with('[')) {
    throw InputError(operand_names[operands_.size()] + " is missing; see --help");
  }
  if (operands_.size() > operand_names.size()) {
    throw InputError(fmt::format("unexpected '{}'; see --help", operands_[operand_names.size()]));
  }
}

Names Arguments::all(const std::string& flag) const { return has(flag) ? values_.at(flag) : Names(); }

Names Arguments::listed(const std::string& flag) const {
  Names names;
  for (const std::string& value : all(flag)) {
    for (std::string& name : comma_separated(value, flag)) names.push_back(std::move(name));
  }
  return names;
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  return has(flag) ? std::optional(values_.at(flag).front()) : std::nullopt;
}

std::string Arguments::required(const std::string& flag) const {
  if (!has(flag)) throw InputError(fmt::format("--{} is missing; see --help", flag));
  return values_.at(flag).front();
}

std::optional<int64_t> Arguments::integer(const std::string& flag, int64_t lowest, int64_t highest) const {
  return has(flag) ? std::optional(as_value(flag, required(flag)).as_integer(lowest, highest)) : std::nullopt;
}

std::optional<double> Arguments::real(const std::string& flag) const {
  return has(flag) ? std::optional(as_value(flag, required(flag)).as_real()) : std::nullopt;
}

std::optional<double> Arguments::percentage(const std::string& flag) const {
  const std::optional<double> number = real(flag);
  if (number && (*number <= 0 || *number > 100)) {
    as_value(flag, required(flag)).fail_expecting("a percentage above 0, and at most 100");
  }
  return number;
}

std::string help_text(const std::vector<Flag>& flags) {
  std::ostringstream text;
  text << description_of(flags);
  return text.str();
}

Names comma_separated(const std::string& value, const std::string& flag) {
  Names names;
  for (const std::string_view name : split(value, ',')) {
    if (names.emplace_back(trimmed(name)).empty()) {
      throw InputError(Arguments::location(flag), fmt::format("'{}' has an empty name", value));
    }
  }
  return names;
}

std::vector<Flag> joined_flags(std::initializer_list<std::vector<Flag>> lists) {
  std::vector<Flag> flags;
  for (const std::vector<Flag>& list : lists) flags.insert(flags.end(), list.begin(), list.end());
  return flags;
}

}  // namespace tilesim
