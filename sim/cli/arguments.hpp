#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tilesim {

struct Flag {
  std::string name;
  std::string value;  ///< The help shows this name for the value. It is empty for a switch.
  std::string help;
  bool repeatable = false;
};

/// Holds the parsed operands and flags of one command.
class Arguments {
 public:
  /// Throws an InputError for an unknown flag, a missing value, or a wrong number of operands. An operand
  /// whose name is in brackets is optional.
  Arguments(const Names& words, const Names& operand_names, const std::vector<Flag>& flags);

  const std::string& operand(size_t index) const { return operands_.at(index); }
  size_t operand_count() const { return operands_.size(); }
  bool has(const std::string& flag) const { return values_.contains(flag); }
  Names all(const std::string& flag) const;
  /// Returns all the names of a flag that may be repeated and may hold a comma-separated list.
  Names listed(const std::string& flag) const;
  std::optional<std::string> text(const std::string& flag) const;
  std::string required(const std::string& flag) const;
  std::optional<int64_t> integer(const std::string& flag, int64_t lowest, int64_t highest) const;
  std::optional<double> real(const std::string& flag) const;
  /// Throws unless the value is above 0 and at most 100.
  std::optional<double> percentage(const std::string& flag) const;

  static Location location(const std::string& flag) { return {"--" + flag}; }

 private:
  Names operands_;
  std::map<std::string, Names> values_;
};

/// Returns a line or more for each flag.
std::string help_text(const std::vector<Flag>& flags);

Names comma_separated(const std::string& value, const std::string& flag);

std::vector<Flag> joined_flags(std::initializer_list<std::vector<Flag>> lists);

}  // namespace tilesim
