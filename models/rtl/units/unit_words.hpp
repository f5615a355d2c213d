// These functions read the words of a unit file that other files lack: its formats, numbers and ports.
#pragma once

#include <string>
#include <vector>

#include "isa/numerics/format.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// Finds a format as port_format() does, and refuses one of more than 32 bits.
const Format* unit_format(const std::string& name, const Location& where);

/// Reads a number of any width: in decimal, after 0x or 0b, or as Verilog writes it. The lowest bit comes
/// first, and there are no leading zeros.
std::vector<bool> read_bits(const Yaml& value);

/// Returns the port, or the list of ports, as the file has it.
inline std::string port_text(const Yaml& names) {
  return names.kind == Yaml::Kind::list ? flow_text(names) : names.scalar;
}

}  // namespace tilesim
