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
  std::string value;  ///< What the help calls it. Empty for a switch.
  std::string help;
  bool repeatable = false;
};

/// One command's parsed words.
class Arguments {
 public:
  /// Throws an InputError for an unknown flag, a missing value, or a wrong number of operands. Those whose
  /// names are in brackets may be left out.
  Arguments(const Names& words, const Names& operand_names, const std::vector<Flag>& flags);

  const std::string& operand(size_t index) const { return operands_.at(index); }
  size_t operand_count() const { return operands_.size(); }
  bool has(const std::string& flag) const { return values_.contains(flag); }
  Names all(const std::string& flag) const;
  /// Of a flag that may be repeated, and hold several names between commas.
  Names listed(const std::string& flag) const;
  std::optional<std::string> text(const std::string& flag) const;
  std::string required(const std::string& flag) const;
  std::optional<int64_t> integer(const std::string& flag, int64_t lowest, int64_t highest) const;
  std::optional<double> real(const std::string& flag) const;
  /// Above 0, and at most 100.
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
