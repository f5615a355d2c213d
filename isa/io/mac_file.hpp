// This file reads and writes MAC units as YAML.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "isa/numerics/mac.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// `value` is a preset's name, a file's name, a record, or a list of records.
MacUnit read_mac_unit(const Yaml& value, const std::filesystem::path& folder = {});

/// Returns whether the map has all the keys that a record needs.
bool is_whole_record(const Yaml& map);

/// Sets the map's keys in each of the unit's records.
void change_records(const Yaml& map, MacUnit& unit);

/// Returns each key of the record with its value, spelled as in a file.
std::vector<std::pair<std::string, std::string>> fields_of(const MacRecord& record);

/// Returns one line of YAML that read_mac_unit() accepts.
std::string to_yaml(const MacUnit& unit);

}  // namespace tilesim
