// Declares and reads the flags about number formats and rounding that several commands share.
#pragma once

#include "isa/numerics/mac.hpp"
#include "sim/cli/arguments.hpp"

namespace tilesim {

/// The dispatcher reads --define before the command runs.
Flag define_flag();
void read_definitions(const Arguments& arguments);

Flag rounding_flag();
Rounding read_rounding(const Arguments& arguments);

uint64_t read_seed(const Arguments& arguments);
int read_log2_scale(const Arguments& arguments);

/// Parses the value of --mac: a preset's name, a file, or inline YAML.
MacUnit read_mac(const std::string& text);

/// Returns null if the flag is not given.
const Format* read_format(const Arguments& arguments, const std::string& flag);
const Format& required_format(const Arguments& arguments, const std::string& flag);

}  // namespace tilesim
