#pragma once

#include <functional>
#include <string>

namespace tilesim {

/// "PORT(name, is_input, bits)" for each port in a Verilated model's header, as shim.cpp includes them. Newer
/// versions of Verilator leave out which way an unpacked port goes; then `syntax_tree` is asked for the
/// design as JSON.
std::string port_list(const std::string& header, const std::function<std::string()>& syntax_tree);

}  // namespace tilesim
