#include "isa/io/mac_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/presets.hpp"

namespace tilesim {
namespace {

constexpr std::array needed_keys{"terms", "alignment_bits", "fraction_bits", "rounding"};
constexpr int64_t most_products = 1 << 24;

int64_t read_count(const Yaml& value, int64_t lowest, int64_t highest, std::string_view words) {
  const std::optional<int64_t> number = parse_integer(value.scalar);
  if (!number || *number < lowest || *number > highest) {
    value.fail_expecting(fmt::format("a whole number from {} to {}, or {}", lowest, highest, words));
  }
  return *number;
}

int64_t read_interval(const Yaml& value) {
  if (value.word() == "never") return MacRecord::never;
  return value.word() == "block" ? MacRecord::each_block
                                 : read_count(value, 1, most_products, "block, or never");
}

void read_field(const Yaml& value, MacRecord& record) {
  const std::string key = value.key_word();
  if (key == "terms") {
    record.terms = value.word() == "all" ? MacRecord::all_terms : read_count(value, 1, most_products, "all");
  } else if (key == "alignment_bits") {
    record.alignment_bits.reset();
    if (value.word() != "exact") record.alignment_bits = read_count(value, 0, 128, "exact");
  } else if (key == "fraction_bits") {
    record.fraction_bits = static_cast<int>(value.as_integer(1, formats::float32.fraction_bits));
  } else if (key == "rounding") {
    record.rounding = rounding_named(value.as_text(), value.location);
    if (record.rounding == Rounding::stochastic) {
      value.fail("a MAC unit cannot round stochastically; only casts do");
    }
  } else if (key == "promotion_interval") {
    record.promotion_interval = read_interval(value);
  } else {
    record.operand_bits = value.as_integer(2, 32);
  }
}

void read_fields(const Yaml& map, MacRecord& record) {
  map.allow_only(
      {"terms", "alignment_bits", "fraction_bits", "rounding", "promotion_interval", "operand_bits"});
  for (const Yaml& value : map.as_map()) read_field(value, record);
}

std::vector<MacRecord> read_records(const Yaml& value) {
  const std::vector<Yaml> maps = value.as_one_or_more();
  if (maps.empty()) value.fail_expecting("at least one record");
  std::vector<MacRecord> records;
  for (const Yaml& map : maps) {
    read_fields(map, records.emplace_back(MacRecord{.promotion_interval = MacRecord::never}));
    for (const char* key : needed_keys) map.at(key);
  }
  return records;
}

std::string interval_text(int64_t interval) {
  if (interval == MacRecord::never) return "never";
  return interval == MacRecord::each_block ? "block" : std::to_string(interval);
}

}  // namespace

MacUnit read_mac_unit(const Yaml& value, const std::filesystem::path& folder) {
  if (value.kind == Yaml::Kind::map || value.kind == Yaml::Kind::list) return {"", read_records(value)};
  const Document document = load_document(PresetKind::mac, value.as_text(), folder, value.location);
  check_file_version(document.root);
  document.root.allow_only({"version", "description", "mac"});
  const Names presets = preset_names(PresetKind::mac);
  const bool is_preset = std::count(presets.begin(), presets.end(), value.scalar) > 0;
  return {is_preset ? value.scalar : "", read_records(document.root.at("mac"))};
}

bool is_whole_record(const Yaml& map) {
  return std::all_of(needed_keys.begin(), needed_keys.end(),
                     [&](const char* key) { return map.find(key) != nullptr; });
}

void change_records(const Yaml& map, MacUnit& unit) {
  unit.preset.clear();
  for (MacRecord& record : unit.records) read_fields(map, record);
}

std::vector<std::pair<std::string, std::string>> fields_of(const MacRecord& record) {
  std::vector<std::pair<std::string, std::string>> fields{
      {"terms", record.terms == MacRecord::all_terms ? "all" : std::to_string(record.terms)},
      {"alignment_bits", record.alignment_bits ? std::to_string(*record.alignment_bits) : "exact"},
      {"fraction_bits", std::to_string(record.fraction_bits)},
      {"rounding", std::string(name_of(record.rounding))},
      {"promotion_interval", interval_text(record.promotion_interval)}};
  if (record.operand_bits) fields.emplace_back("operand_bits", std::to_string(*record.operand_bits));
  return fields;
}

std::string to_yaml(const MacUnit& unit) {
  if (!unit.preset.empty()) return unit.preset;
  Names records;
  for (const MacRecord& record : unit.records) {
    Names entries;
    for (const auto& [key, value] : fields_of(record)) entries.push_back(fmt::format("{}: {}", key, value));
    records.push_back(fmt::format("{{{}}}", joined(entries)));
  }
  return fmt::format("[{}]", joined(records));
}

}  // namespace tilesim
