#include "models/rtl/units/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/rtl/units/unit_words.hpp"

namespace tilesim {
namespace {

/// Reads "15:8]" or "7]", and returns the lowest index and the count.
std::pair<int64_t, int64_t> read_range(const Yaml& name, std::string_view text, int64_t size,
                                       std::string_view of) {
  const std::vector<std::string_view> ends = split(text.substr(0, text.size() - 1), ':');
  const int64_t high = parse_integer(trimmed(ends.front())).value_or(-1);
  const int64_t low = parse_integer(trimmed(ends.back())).value_or(-1);
  if (!text.ends_with(']') || ends.size() > 2 || low < 0 || high < low) {
    name.fail_expecting("a port, or a slice such as port[15:8] or port[3]");
  }
  if (high >= size) {
    name.fail(fmt::format("'{}' reaches past the port, whose {} are 0 to {}", name.scalar, of, size - 1));
  }
  return {low, high - low + 1};
}

void check_width(const Yaml& names, int64_t bits, int64_t fewest_bits, int64_t most_bits) {
  if (bits >= fewest_bits && bits <= most_bits) return;
  const bool is_one_index = bits == 1 && names.scalar.ends_with(']');
  names.fail(fmt::format("'{}' has {} bits, and {} needs {} {}{}", port_text(names), bits, names.key,
                         bits < fewest_bits ? "at least" : "at most",
                         bits < fewest_bits ? fewest_bits : most_bits,
                         is_one_index ? "; a packed port is sliced by its bits, as in port[31:16]" : ""));
}

}  // namespace

std::vector<Port> Wiring::ports_named(const Yaml& name, bool is_input) const {
  const std::vector<std::string_view> fields = split(name.as_text(), '[');
  std::vector<Port> ports = model_.elements(std::string(trimmed(fields.front())), is_input, name.location);
  auto range = fields.begin() + 1;
  if (ports.size() > 1 && range != fields.end()) {
    const auto [first, count] = read_range(name, *range++, std::ssize(ports), "elements");
    ports = std::vector(ports.begin() + first, ports.begin() + first + count);
  }
  for (; range != fields.end(); ++range) {
    const auto [first, count] = read_range(name, *range, ports.front().bits(), "bits");
    for (Port& port : ports) port = port.slice(first, count);
  }
  return ports;
}

bool Wiring::is_driven(const Port& port) const {
  return std::ranges::any_of(driven_, [&](const Port& other) { return other.overlaps(port); });
}

Signal Wiring::connect(const Yaml& names, bool is_input) {
  Signal signal;
  for (const Yaml& name : names.as_one_or_more()) {
    for (const Port& port : ports_named(name, is_input)) {
      if (is_input && is_driven(port)) name.fail(fmt::format("'{}' is driven twice", name.scalar));
      if (is_input) driven_.push_back(port);
      signal.parts.push_back(port);
    }
  }
  if (!signal.exists()) names.fail_expecting("at least one port");
  return signal;
}

Signal Wiring::whole(const Yaml& names, bool is_input, int64_t fewest_bits, int64_t most_bits) {
  Signal signal = connect(names, is_input);
  if (!is_input && signal.parts.size() > 1) names.fail_expecting("one port");
  for (const Port& part : signal.parts) check_width(names, part.bits(), fewest_bits, most_bits);
  return signal;
}

Signal Wiring::lanes(const Yaml& names, bool is_input, int64_t count, int64_t fewest_bits,
                     int64_t most_bits) {
  Signal signal = connect(names, is_input);
  if (std::ssize(signal.parts) == count) {
    for (const Port& part : signal.parts) check_width(names, part.bits(), fewest_bits, most_bits);
    return signal;
  }
  if (signal.parts.size() > 1) {
    names.fail(fmt::format("'{}' has {} elements, and {} needs one for each lane, so {}", port_text(names),
                           signal.parts.size(), names.key, count));
  }
  const Port packed = signal.parts.front();
  check_width(names, packed.bits(), count * fewest_bits, count * most_bits);
  if (packed.bits() % count != 0) {
    names.fail(fmt::format("'{}' has {} bits, which are not {} equal lanes", port_text(names), packed.bits(),
                           count));
  }
  const int64_t lane_bits = packed.bits() / count;
  signal.parts.clear();
  for (int64_t lane = 0; lane < count; ++lane) {
    signal.parts.push_back(packed.slice(lane * lane_bits, lane_bits));
  }
  return signal;
}

void Wiring::drive_constant(const Yaml& entry) {
  const bool is_ones = lower_case(entry.as_text()) == "ones";
  const std::vector<bool> bits = is_ones ? std::vector<bool>() : read_bits(entry);
  const Yaml name{Yaml::Kind::scalar, "the constant", entry.location, entry.key};
  for (const Port& port : whole(name, true, std::ssize(bits), std::numeric_limits<int64_t>::max()).parts) {
    for (int64_t bit = 0; bit < port.bits(); ++bit) {
      port.slice(bit, 1).set(is_ones || (bit < std::ssize(bits) && bits[bit]) ? 1 : 0);
    }
  }
}

void Wiring::check_all_driven(const Yaml& where) const {
  for (const std::string& name : model_.input_names()) {
    const std::vector<Port> elements = model_.elements(name, true);
    const bool is_untouched =
        std::ranges::none_of(elements, [&](const Port& port) { return is_driven(port); });
    for (size_t index = 0; index < elements.size(); ++index) {
      const Port& port = elements[index];
      int64_t low = 0;
      while (low < port.bits() && is_driven(port.slice(low, 1))) ++low;
      int64_t end = low;
      while (end < port.bits() && !is_driven(port.slice(end, 1))) ++end;
      if (end == low) continue;
      const std::string element = elements.size() > 1 ? fmt::format("[{}]", index) : "";
      where.fail(
          fmt::format("nothing drives the input '{}' of {}; give it a role, or a value under 'constants'",
                      is_untouched ? name : fmt::format("{}{}[{}:{}]", name, element, end - 1, low), top_));
    }
  }
}

}  // namespace tilesim
