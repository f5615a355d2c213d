#include "isa/io/mac_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/presets.hpp"

namespace tilesim {
namespace {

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

/// The word `absent` says that the unit has no such stage.
std::optional<StageFormat> read_stage(const Yaml& value, std::string_view absent) {
  if (lower_case(value.as_text()) == absent) return std::nullopt;
  if (value.word() == "partials") return StageFormat();
  const Format& format = format_named(value.scalar, value.location);
  if (!is_plain_float(format)) {
    value.fail_expecting("partials, or a float of at most 32 bits without block scales");
  }
  return StageFormat{&format};
}

void read_grouping(const Yaml& map, MacRecord& record) {
  if (const Yaml* value = map.find("terms")) {
    record.terms =
        value->word() == "all" ? MacRecord::all_terms : read_count(*value, 1, most_products, "all");
  }
  if (const Yaml* value = map.find("alignment_bits")) {
    record.alignment_bits.reset();
    if (value->word() != "exact") record.alignment_bits = read_count(*value, 0, 128, "exact");
  }
  if (const Yaml* value = map.find("promotion_interval")) record.promotion_interval = read_interval(*value);
  if (const Yaml* value = map.find("operand_bits")) record.operand_bits = value->as_integer(2, 32);
  if (const Yaml* value = map.find("block_scales")) {
    record.scales_products = value->as_choice({"promotion", "products"}) == 1;
  }
}

void read_rounding(const Yaml& map, MacRecord& record) {
  if (const Yaml* value = map.find("fraction_bits")) {
    if (map.find("sum_format") != nullptr) value->fail("give fraction_bits or sum_format, not both");
    record.fraction_bits = static_cast<int>(value->as_integer(1, formats::float32.fraction_bits));
    record.sum_format.reset();
  }
  if (const Yaml* value = map.find("sum_format")) {
    record.sum_format = read_stage(*value, "");
    if (!record.sum_format) value->fail_expecting("partials, or a format");
  }
  if (const Yaml* value = map.find("product_format")) record.product_format = read_stage(*value, "exact");
  if (const Yaml* value = map.find("tree_format")) record.tree_format = read_stage(*value, "none");
  if (const Yaml* value = map.find("rounding")) {
    record.rounding = rounding_named(value->as_text(), value->location);
    if (record.rounding == Rounding::stochastic) {
      value->fail("a MAC unit cannot round stochastically; only casts do");
    }
  }
  if (const Yaml* value = map.find("overflow")) {
    record.overflow = overflow_named(value->as_text(), value->location);
  }
  if (const Yaml* value = map.find("signed_zeros")) record.has_signed_zeros = value->as_bool();
}

void read_fields(const Yaml& map, MacRecord& record) {
  map.allow_only({"terms", "alignment_bits", "fraction_bits", "rounding", "promotion_interval",
                  "operand_bits", "sum_format", "product_format", "tree_format", "overflow", "signed_zeros",
                  "block_scales"});
  read_grouping(map, record);
  read_rounding(map, record);
}

Names needed_keys(const Yaml& map) {
  return {"terms", "alignment_bits", map.find("sum_format") != nullptr ? "sum_format" : "fraction_bits",
          "rounding"};
}

std::vector<MacRecord> read_records(const Yaml& value) {
  const std::vector<Yaml> maps = value.as_one_or_more();
  if (maps.empty()) value.fail_expecting("at least one record");
  std::vector<MacRecord> records;
  for (const Yaml& map : maps) {
    read_fields(map, records.emplace_back(MacRecord{.promotion_interval = MacRecord::never}));
    for (const std::string& key : needed_keys(map)) map.at(key);
  }
  return records;
}

std::string stage_text(const StageFormat& stage) {
  return std::string(stage.named != nullptr ? stage.named->name : "partials");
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
  return std::ranges::all_of(needed_keys(map),
                             [&](const std::string& key) { return map.find(key) != nullptr; });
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
  if (record.sum_format) fields[2] = {"sum_format", stage_text(*record.sum_format)};
  if (record.product_format) fields.emplace_back("product_format", stage_text(*record.product_format));
  if (record.tree_format) fields.emplace_back("tree_format", stage_text(*record.tree_format));
  if (record.overflow != Overflow::nonfinite) fields.emplace_back("overflow", name_of(record.overflow));
  if (record.has_signed_zeros) fields.emplace_back("signed_zeros", "true");
  if (record.scales_products) fields.emplace_back("block_scales", "products");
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
