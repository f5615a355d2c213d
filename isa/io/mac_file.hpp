// MAC units as YAML.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "isa/numerics/mac.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// `value` is a preset's name, a file's, a record, or a list of records.
MacUnit read_mac_unit(const Yaml& value, const std::filesystem::path& folder = {});

/// Whether the map has all the keys that a record needs.
bool is_whole_record(const Yaml& map);

/// Sets the map's keys in each of the unit's records.
void change_records(const Yaml& map, MacUnit& unit);

/// Each key with its value, as a file has them.
std::vector<std::pair<std::string, std::string>> fields_of(const MacRecord& record);

/// As read_mac_unit() takes it, on one line.
std::string to_yaml(const MacUnit& unit);

}  // namespace tilesim
