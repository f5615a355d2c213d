#include "models/rtl/units/vectors.hpp"

#include <fmt/format.h>

#include <utility>

#include "support/arithmetic.hpp"
#include "support/files.hpp"

namespace tilesim {
namespace {

/// Each field of a test vector takes a whole number of hexadecimal digits.
struct Field {
  std::string name;
  std::string digits;
};

Field number_field(const std::string& name, uint32_t value, int bits) {
  return {name, fmt::format("{:0{}x}", value, bits / 4)};
}

/// Packs the lanes with the first one in the low bits, as on the port.
Field lanes_field(const std::string& name, const std::vector<uint32_t>& lanes, int64_t depth, int lane_bits) {
  std::vector<int> nibbles(ceil_div(depth * lane_bits, 4));
  for (int64_t bit = 0; bit < std::ssize(lanes) * lane_bits; ++bit) {
    nibbles[bit / 4] |= static_cast<int>(lanes[bit / lane_bits] >> (bit % lane_bits) & 1) << (bit % 4);
  }
  Field field{name};
  for (auto nibble = nibbles.rbegin(); nibble != nibbles.rend(); ++nibble) {
    field.digits += "0123456789abcdef"[*nibble];
  }
  return field;
}

/// Returns a case's fields, named after the ports, with the inputs first.
std::vector<Field> fields_of(const RtlUnit& unit, const UnitCase& task) {
  std::vector<Field> fields;
  const auto add_setting = [&](const auto& setting, const auto& option) {
    if (setting.port) fields.push_back(number_field(setting.port->scalar, setting.code_of(option), 32));
  };
  const auto add = [&](const std::string& role, uint32_t value, int bits) {
    if (unit.has(role)) fields.push_back(number_field(unit.ports.at(role).scalar, value, bits));
  };
  add_setting(unit.format, task.format);
  add_setting(unit.weight_format, task.weight_format);
  add_setting(unit.partials, task.partials);
  add_setting(unit.result_format, task.result_format);
  add_setting(unit.rounding, task.rounding);
  add_setting(unit.overflow, task.overflow);
  add("log2_scale", task.log2_scale, 32);
  add("check", task.checked ? 1 : 0, 4);
  add("count", task.a.size(), 32);
  add("value", task.a.front(), 32);
  if (!unit.is_cast) {
    fields.push_back(lanes_field(unit.ports.at("a").scalar, task.a, unit.depth, task.format->bits));
    fields.push_back(lanes_field(unit.ports.at("b").scalar, task.b, unit.depth, task.weight_format->bits));
  }
  add("c", task.c, 32);
  const Answer answer = expected_answer(unit, task);
  add("result", answer.code, 32);
  add("fault", answer.fault ? 1 : 0, 4);
  return fields;
}

std::string header_of(const std::vector<Field>& fields) {
  size_t bits = 0;
  for (const Field& field : fields) bits += 4 * field.digits.size();
  std::string text =
      fmt::format("// Words of {} bits. Any NaN is as right as the one that is given.\n", bits);
  for (const Field& field : fields) {
    const size_t top = std::exchange(bits, bits - 4 * field.digits.size());
    text += fmt::format("// [{}:{}] {}\n", top - 1, bits, printable(field.name));
  }
  return text;
}

}  // namespace

int64_t write_vectors(const RtlUnit& unit, const SuitePlan& plan, const std::filesystem::path& path) {
  OutputFile file(path);
  int64_t count = 0;
  for_each_batch(unit, plan, [&](const Batch& batch) {
    for (const UnitCase& task : batch.cases) {
      const std::vector<Field> fields = fields_of(unit, task);
      if (count++ == 0) file.write(header_of(fields));
      for (const Field& field : fields) file.write(field.digits + (&field == &fields.back() ? '\n' : '_'));
    }
  });
  file.commit();
  return count;
}

}  // namespace tilesim
