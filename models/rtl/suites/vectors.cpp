#include "models/rtl/suites/vectors.hpp"

#include <fmt/format.h>

#include <utility>

#include "models/rtl/units/unit_words.hpp"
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

/// Lists a case's fields, named after the ports, with the inputs first. Each has the same width in every
/// case.
class Fields {
 public:
  Fields(const RtlUnit& unit, const UnitCase& task) : unit_(unit) {
    add_setting(unit.format, task.format);
    add_setting(unit.weight_format, task.weight_format);
    add_setting(unit.partials, task.partials);
    add_setting(unit.result_format, task.result_format);
    add_setting(unit.rounding, task.rounding);
    add_setting(unit.overflow, task.overflow);
    add("log2_scale", task.log2_scale, 32);
    add("check", task.checked ? 1 : 0, 4);
    add("count", task.a.size(), 32);
    add_codes(unit.is_cast ? "value" : "a", task.a, unit.format);
    add_codes("b", task.b, unit.weight_formats());
    add_scales(unit.is_cast ? "value_scale" : "a_scale", task.a_scales, unit.format);
    add_scales("b_scale", task.b_scales, unit.weight_formats());
    add("c", task.c, 32);
    add_answer(expected_answer(unit, task));
  }

  std::vector<Field> all;

 private:
  void add_answer(const Answer& answer) {
    if (unit_.is_cast) add_codes("result", answer.codes, unit_.result_format);
    if (!unit_.is_cast) add("result", answer.codes.front(), 32);
    add_scales("result_scale", answer.scales, unit_.result_format);
    add("fault", answer.fault ? 1 : 0, 4);
    add("flags", answer.flags, 8);
    for (size_t bit = 0; bit < flag_roles.size(); ++bit) add(flag_roles.at(bit), answer.flags >> bit & 1, 4);
  }

  template <class T>
  void add_setting(const Setting<T>& setting, const T& option) {
    if (setting.port) all.push_back(number_field(port_text(*setting.port), setting.code_of(option), 32));
  }

  void add(const std::string& role, uint32_t value, int bits) {
    if (unit_.has(role)) all.push_back(number_field(port_text(unit_.ports.at(role)), value, bits));
  }

  void add_lanes(const std::string& role, const std::vector<uint32_t>& codes, const LaneShape& shape) {
    if (unit_.has(role)) {
      all.push_back(lanes_field(port_text(unit_.ports.at(role)), codes, shape.count, shape.bits));
    }
  }

  void add_codes(const std::string& role, const std::vector<uint32_t>& codes, const FormatSetting& formats) {
    add_lanes(role, codes,
              unit_.is_cast && unit_.depth == 1 ? LaneShape{1, 32} : code_lanes(formats, unit_.depth));
  }

  void add_scales(const std::string& role, const std::vector<uint32_t>& codes, const FormatSetting& formats) {
    add_lanes(role, codes, scale_lanes(formats, unit_.depth));
  }

  const RtlUnit& unit_;
};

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
      const std::vector<Field> fields = Fields(unit, task).all;
      if (count++ == 0) file.write(header_of(fields));
      for (const Field& field : fields) file.write(field.digits + (&field == &fields.back() ? '\n' : '_'));
    }
  });
  file.commit();
  return count;
}

}  // namespace tilesim
