#include "sim/cli/arguments.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "support/yaml.hpp"

namespace tilesim {
namespace {

namespace po = boost::program_options;

std::vector<po::option> parse_words(const Names& words, const std::vector<Flag>& flags) {
  po::options_description description;
  Names names;
  for (const Flag& flag : flags) {
    names.push_back("--" + flag.name);
    if (flag.value.empty()) {
      description.add_options()(flag.name.c_str(), "");
    } else {
      description.add_options()(flag.name.c_str(), po::value<std::string>());
    }
  }
  // No abbreviations, which a later flag could break; and no short flags, so that -3 is a value.
  constexpr int style = po::command_line_style::allow_long | po::command_line_style::long_allow_adjacent |
                        po::command_line_style::long_allow_next;
  try {
    return po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string word = error.get_option_name();
    throw InputError(unknown_name_message("flag", word.substr(0, word.find('=')), names));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

/// So that a number on the command line is read, and refused, as one in a file is.
Yaml as_value(const std::string& flag, const std::string& text) {
  return {.kind = Yaml::Kind::scalar, .key = "--" + flag, .scalar = text};
}

}  // namespace

Arguments::Arguments(const Names& words, const Names& operand_names, const std::vector<Flag>& flags) {
  for (const po::option& option : parse_words(words, flags)) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    const auto flag = std::find_if(flags.begin(), flags.end(),
                                   [&](const Flag& known) { return known.name == option.string_key; });
    if (flag == flags.end()) {
      operands_.push_back(value);
      continue;
    }
    if (has(flag->name) && !flag->repeatable) throw InputError(location(flag->name), "given twice");
    if (!flag->value.empty() && (value.empty() || value.starts_with("--"))) {
      throw InputError(location(flag->name), flag->value + " is missing");
    }
    values_[flag->name].push_back(value);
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
