#include "models/rtl/port_list.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <optional>
#include <set>

#include "support/text.hpp"

namespace tilesim {
namespace {

int64_t bits_between(std::string_view left, std::string_view right) {
  return std::abs(parse_integer(left).value() - parse_integer(right).value()) + 1;
}

struct DeclaredPort {
  std::string_view name;
  int64_t bits = 0;  ///< For an unpacked array, this is the width of one element.
};

/// Parses "VL_IN8(&clk,0,0);", or an unpacked array's "VL_IN8((&a)[4],7,0);" from before Verilator 5.050.
DeclaredPort port_in_macro(std::string_view line) {
  const std::vector<std::string_view> fields = split(line.substr(0, line.rfind(')')), ',');
  const std::string_view name = fields[0].substr(fields[0].find('&') + 1);
  return {name.substr(0, name.find(')')), bits_between(fields.at(1), fields.at(2))};
}

/// Parses a line such as "VlUnpacked<CData/*7:0*/, 4> &a;".
DeclaredPort port_in_array(std::string_view line) {
  const size_t range = line.find("/*") + 2;
  const std::vector<std::string_view> ends = split(line.substr(range, line.find("*/") - range), ':');
  const std::string_view name = line.substr(line.rfind('&') + 1);
  return {name.substr(0, name.find(';')), bits_between(ends.at(0), ends.at(1))};
}

std::set<std::string> inputs_in(const std::string& syntax_tree) {
  std::set<std::string> inputs;
  const auto tree = nlohmann::json::parse(syntax_tree);
  for (const auto& module : tree.at("modulesp")) {
    for (const auto& node : module.at("stmtsp")) {
      if (node.value("isPrimaryIO", false) && node.value("direction", "") == "INPUT") {
        inputs.insert(node.value("origName", ""));
      }
    }
  }
  return inputs;
}

}  // namespace

std::string port_list(const std::string& header, const std::function<std::string()>& syntax_tree) {
  std::string list;
  const auto add = [&](const DeclaredPort& port, bool is_input) {
    list += fmt::format("PORT({}, {}, {})\n", port.name, is_input, port.bits);
  };
  std::optional<std::set<std::string>> inputs;
  for (const std::string_view raw : split(header, '\n')) {
    const std::string_view line = trimmed(raw);
    if (line.starts_with("VL_IN") || line.starts_with("VL_OUT")) {
      add(port_in_macro(line), line.starts_with("VL_IN") && !line.starts_with("VL_INOUT"));
    } else if (line.starts_with("VlUnpacked<") && line.find("/*") != std::string_view::npos) {
      if (!inputs) inputs = inputs_in(syntax_tree());
      const DeclaredPort port = port_in_array(line);
      add(port, inputs->contains(std::string(port.name)));
    }
  }
  return list;
}

}  // namespace tilesim
