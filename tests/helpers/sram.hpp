#pragma once

#include "isa/execute/execute.hpp"
#include "isa/io/mac_file.hpp"
#include "isa/numerics/convert.hpp"
#include "isa/verify/verifier.hpp"
#include "tests/helpers/matchers.hpp"

namespace tilesim::test {

inline MacUnit mac_unit(const std::string& text) { return read_mac_unit(parse_yaml(text, "mac")); }

class Sram {
 public:
  void put(int64_t address, const Format& format, const std::vector<double>& values) {
    for (size_t i = 0; i < values.size(); ++i) {
      store_code(format, encode(format, values[i]), &bytes.at(address + i * format.bytes()));
    }
  }

  std::vector<double> get(int64_t address, const Format& format, int64_t count) const {
    return values_of(
        {{&format, {count}}, {bytes.begin() + address, bytes.begin() + address + count * format.bytes()}});
  }

  void run(const std::string& text) {
    const MacUnit mac = mac_unit("ipu");
    const Section section = section_of(text);
    verify(section, {1, std::ssize(bytes), 0});
    for (const Instruction& instruction : section.instructions) {
      execute(instruction.operation, bytes.data(), {&mac});
    }
  }

  std::vector<std::byte> bytes = std::vector<std::byte>(1 << 17);
};

}  // namespace tilesim::test
