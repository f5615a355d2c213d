#pragma once

#include <functional>
#include <string>

namespace tilesim {

/// Returns a line "PORT(name, is_input, bits)" for each port in a Verilated model's header, for shim.cpp to
/// include. Newer versions of Verilator omit the direction of an unpacked port. In that case `syntax_tree` is
/// called to get the design as JSON.
std::string port_list(const std::string& header, const std::function<std::string()>& syntax_tree);

}  // namespace tilesim
