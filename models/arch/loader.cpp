#include "models/arch/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "isa/io/format_file.hpp"
#include "isa/io/mac_file.hpp"
#include "models/arch/grid.hpp"
#include "models/arch/keys.hpp"
#include "models/arch/scalesim_config.hpp"
#include "support/dispatch.hpp"
#include "support/files.hpp"
#include "support/presets.hpp"

namespace tilesim {
namespace {

/// Loads a preset, a YAML file or a SCALE-Sim .cfg file. Only a .cfg file can add warnings.
Document load_architecture_document(const std::string& name_or_path, Names& warnings,
                                    const std::filesystem::path& folder = {}, const Location& asked_at = {}) {
  if (has_extension(name_or_path, ".cfg")) return read_scalesim_config(folder / name_or_path, warnings);
  return load_document(PresetKind::architecture, name_or_path, folder, asked_at);
}

bool is_mac_field(const std::string& path) {
  return std::any_of(mac_prefixes.begin(), mac_prefixes.end(),
                     [&](std::string_view prefix) { return path.starts_with(prefix); });
}

/// Returns whether setting a key drops what an earlier file said about another. A MAC unit drops the changes
/// to the previous one, and a number of slots drops the rate that would hide it.
bool supersedes(const std::string& path, const std::string& earlier) {
  return (is_mac_field(earlier) && earlier.starts_with(path + ".")) ||
         (path.ends_with("_slots") && earlier == replaced(path, "_slots", "s_per_cycle"));
}

/// Holds the values of a chain of architecture files, each keyed by its dotted path. A later value replaces
/// an earlier one in place.
class Settings {
 public:
  explicit Settings(Names& warnings) : warnings_(warnings) {}

  /// Adds the files that the document extends, and then the document's own values.
  void add_file(const Document& document, int depth = 0) {
    constexpr int longest_chain = 16;
    check_file_version(document.root);
    define_formats(document.root);
    if (const Yaml* bases = document.root.find("extends")) {
      if (depth == longest_chain) bases->fail("the files extend one another in a circle");
      for (const Yaml& base : bases->as_one_or_more()) {
        add_file(load_architecture_document(base.as_text(), warnings_, document.folder, base.location),
                 depth + 1);
      }
    }
    constexpr std::array read_elsewhere{"extends", "version", "name", "description", "formats"};
    std::set<std::string> paths;
    for (const Yaml& entry : document.root.as_map()) {
      if (std::count(read_elsewhere.begin(), read_elsewhere.end(), entry.key_word()) == 0) {
        add(entry, entry.key, paths);
      }
    }
  }

  /// Adds a setting of the form KEY=VALUE.
  void add_flag(const std::string& setting) {
    const Location where{"--set " + setting};
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) throw InputError(where, "expected KEY=VALUE");
    Yaml value = parse_yaml(setting.substr(equals + 1), where.file);
    value.location = where;
    std::set<std::string> paths;
    add(value, setting.substr(0, equals), paths);
  }

  const Yaml* find(const std::string& path) const {
    const auto found =
        std::find_if(values_.begin(), values_.end(), [&](const Yaml& value) { return value.key == path; });
    return found == values_.end() ? nullptr : &*found;
  }

  /// Returns the first value below the path, or null.
  const Yaml* find_under(const std::string& path) const {
    const auto found = std::find_if(values_.begin(), values_.end(),
                                    [&](const Yaml& value) { return value.key.starts_with(path + "."); });
    return found == values_.end() ? nullptr : &*found;
  }

  const std::vector<Yaml>& values() const { return values_; }

 private:
  void add(const Yaml& value, const std::string& key, std::set<std::string>& paths_in_file) {
    // Keys ignore case, because people write clock_MHz and sram_KiB.
    std::string path = lower_case(key);
    // A format may have several names, which are all one key.
    if (const Format* format =
            path.starts_with(rates_prefix) ? find_format(key.substr(rates_prefix.size())) : nullptr) {
      path = std::string(rates_prefix).append(format->name);
    }
    if (value.kind == Yaml::Kind::map) {
      for (const Yaml& entry : value.children) add(entry, path + "." + entry.key, paths_in_file);
      return;
    }
    if (!paths_in_file.insert(path).second) value.fail(fmt::format("duplicate key '{}'", path));
    if (value.kind == Yaml::Kind::null && remove(path)) return;
    std::erase_if(values_, [&](const Yaml& other) {
      return supersedes(path, other.key) && !paths_in_file.contains(other.key);
    });
    const Yaml* earlier = find(path);
    Yaml& slot = earlier != nullptr ? values_[earlier - values_.data()] : values_.emplace_back();
    slot = value;
    slot.key = path;
  }

  /// Removes a matrix mode, an optional group of keys, or an accelerator and the keys that only it uses.
  /// Returns whether any key matched, or none had to.
  bool remove(const std::string& path) {
    const bool is_mode =
        path.starts_with(modes_prefix) && path.find('.', modes_prefix.size()) == std::string::npos;
    const bool is_optional_part =
        path == "exchange.grid" || path == "vanilla.rates" || path == "vanilla.output_stage";
    Names prefixes;
    if (is_mode || is_optional_part) prefixes = {path + "."};
    if (path == "tiles") prefixes = {"tiles.", "exchange.", "host_link.", "host.gather_ns"};
    if (path == "vanilla") prefixes = {"vanilla.", "host.register_cycles"};
    const auto matches = [&](const Yaml& value) {
      return std::any_of(prefixes.begin(), prefixes.end(),
                         [&](const std::string& prefix) { return value.key.starts_with(prefix); });
    };
    return std::erase_if(values_, matches) > 0 || is_optional_part;
  }

  std::vector<Yaml> values_;
  Names& warnings_;
};

/// Returns a mode for each name that has an `operands` key. A mistyped name thus becomes an unknown key.
std::vector<MatrixMode> named_modes(const Settings& settings) {
  std::vector<MatrixMode> modes;
  for (const Yaml& value : settings.values()) {
    const std::vector<std::string_view> parts = split(value.key, '.');
    if (value.key.starts_with(modes_prefix) && parts.size() == 4 && parts[3] == "operands") {
      modes.push_back({.name = std::string(parts[2])});
    }
  }
  return modes;
}

std::vector<FormatRate> named_rates(const Settings& settings) {
  std::vector<FormatRate> rates;
  for (const Yaml& value : settings.values()) {
    if (!value.key.starts_with(rates_prefix)) continue;
    const Format& format = format_named(value.key.substr(rates_prefix.size()), value.location);
    if (format.is_scaled() || !can_be_multiplied(format)) {
      value.fail(
          fmt::format("a rate is for a format without scales that can be multiplied, and {} is none; a "
                      "scaled format has its element's rate",
                      format.name));
    }
    if (const double rate = value.as_real(); rate > 1 && rate != std::floor(rate)) {
      value.fail_expecting("a whole number of products, or a fraction of one");
    }
    rates.push_back({&format});
  }
  return rates;
}

void refuse_unknown_keys(const Settings& settings, const std::vector<Key>& keys) {
  Names paths;
  for (const Key& key : keys) paths.push_back(key.path);
  for (const Yaml& value : settings.values()) {
    if (std::find(paths.begin(), paths.end(), value.key) != paths.end() || is_mac_field(value.key)) {
      continue;
    }
    const auto is_inside = [&](const std::string& path) { return path.starts_with(value.key + "."); };
    if (std::any_of(paths.begin(), paths.end(), is_inside)) value.fail_expecting("a map of keys and values");
    paths.insert(paths.end(), {"extends", "name", "description", "version", "formats"});
    value.fail(unknown_name_message("key", value.key, paths));
  }
}

const Format* read_operand_format(const Yaml& value) {
  const Format& format = format_named(value.as_text(), value.location);
  if (!can_be_multiplied(format)) value.fail_expecting("float formats of at most 32 bits, int8 or int4");
  return &format;
}

/// Refuses keys of an accelerator that the architecture lacks, because --set alone cannot add one.
void refuse_absent_units(const Settings& settings, const Architecture& arch) {
  for (const std::string unit : {"tiles", "exchange", "host_link", "vanilla"}) {
    const Yaml* value = settings.find_under(unit);
    if (value == nullptr || (unit == "vanilla" ? arch.has_array : arch.has_tiles)) continue;
    value->fail(fmt::format("{} has no {}, and so no key '{}'", arch.name,
                            unit == "vanilla" ? "array" : "tiles", value->key));
  }
}

/// Returns the folder that the value's paths are relative to. For a flag, that is the working directory.
std::filesystem::path folder_of(const Yaml& value) {
  return value.location.line > 0 ? std::filesystem::path(value.location.file).parent_path() : "";
}

/// Collects the keys below that of a MAC unit into a map.
Yaml mac_fields(const Settings& settings, const std::string& path) {
  Yaml map{.kind = Yaml::Kind::map};
  for (const Yaml& value : settings.values()) {
    if (!value.key.starts_with(path + ".")) continue;
    map.children.emplace_back(value).key = value.key.substr(path.size() + 1);
    map.location = value.location;
  }
  return map;
}

int64_t read_integer(const Key& key, const Yaml& value) {
  return value.as_integer(static_cast<int64_t>(key.lowest), static_cast<int64_t>(key.highest));
}

std::vector<int64_t> read_lines(const Key& key, const Yaml& value) {
  std::vector<int64_t> lines;
  for (const Yaml& item : value.as_list()) {
    const int64_t line = read_integer(key, item);
    if (std::count(lines.begin(), lines.end(), line) > 0) {
      value.fail(fmt::format("{} has {} twice", key.path, line));
    }
    lines.push_back(line);
  }
  return lines;
}

std::vector<Router> read_routers(const Key& key, const Yaml& value) {
  std::vector<Router> routers;
  for (const Yaml& item : value.as_list()) {
    if (item.kind != Yaml::Kind::list || item.children.size() != 2) {
      value.fail_expecting("a list of [column, row] pairs");
    }
    routers.push_back({read_integer(key, item.children[0]), read_integer(key, item.children[1])});
  }
  return routers;
}

void assign(const Key& key, const Yaml& value) {
  dispatch(
      key.field, [&](int64_t* field) { *field = read_integer(key, value); },
      [&](std::vector<int64_t>* field) { *field = read_lines(key, value); },
      [&](std::vector<Router>* field) { *field = read_routers(key, value); },
      [&](double* field) {
        *field = value.as_real();
        if (*field < key.lowest || *field > key.highest) {
          value.fail_expecting(fmt::format("a number from {} to {}", key.lowest, key.highest));
        }
      },
      [&](bool* field) { *field = value.as_bool(); },
      [&](const Format** field) {
        *field = &format_named(value.as_text(), value.location);
        if (*field != &formats::float16 && *field != &formats::float32 && *field != &formats::int32) {
          value.fail_expecting("float16 or float32, or int32 for integers");
        }
      },
      [&](std::vector<const Format*>* field) {
        if (value.as_list().empty() && !key.is_optional) value.fail_expecting("at least one format");
        for (const Yaml& item : value.as_list()) {
          field->push_back(read_operand_format(item));
          if (field->back()->element().bytes() != field->front()->element().bytes()) {
            value.fail_expecting("formats whose elements take as many bytes each");
          }
        }
      },
      [&](MacUnit* field) {
        const bool is_none = key.is_optional && value.kind == Yaml::Kind::list && value.children.empty();
        if (!is_none) *field = read_mac_unit(value, folder_of(value));
      },
      [&](const Choice& field) { *field.index = value.as_choice(field.options); },
      [&](const Choices& field) {
        for (Yaml item : value.as_list()) {
          if (const Format* format = find_format(item.scalar)) item.scalar = format->name;
          field.chosen->push_back(field.options[item.as_choice(field.options)]);
        }
      });
}

void check_mode_formats(const TileConfig& tiles, const MatrixMode& mode, const Yaml& operands) {
  for (const Format* input : mode.operands) {
    for (const Format* weights : mode.formats_of(1)) {
      if (mode.partials->is_float() != (input->is_float() || weights->is_float())) {
        operands.fail(fmt::format(
            "the mode '{}' has {} partials for {} by {}; integers, and only those, are summed in int32",
            mode.name, mode.partials->name, input->name, weights->name));
      }
      const MatrixMode* first = tiles.find_mode(*input, *weights, *mode.partials);
      if (first == &mode) continue;
      operands.fail(fmt::format(
          "the modes '{}' and '{}' both take {} with {} partials; remove one by setting it to null",
          first->name, mode.name,
          input == weights ? std::string(input->name) : fmt::format("{} by {}", input->name, weights->name),
          mode.partials->name));
    }
  }
}

void check_modes(const TileConfig& tiles, const Settings& settings) {
  for (const MatrixMode& mode : tiles.modes) {
    if (tiles.matrix_units % mode.units_per_output != 0) {
      settings.find("tiles.matrix_units")
          ->fail_expecting(fmt::format("a multiple of {}{}.units_per_output, which is {}", modes_prefix,
                                       mode.name, mode.units_per_output));
    }
    check_mode_formats(tiles, mode, *settings.find(fmt::format("{}{}.operands", modes_prefix, mode.name)));
  }
}

void check_grid(const Architecture& arch, const Settings& settings) {
  const Grid grid = grid_of(arch);
  const auto check_inside = [&](const std::string& name, const Router& router) {
    if (grid.has(router)) return;
    settings.find("exchange.grid." + name)
        ->fail(
            fmt::format("exchange.grid.{} has a place outside the {} columns and {} rows, which count from 0",
                        name, grid.size[0], grid.size[1]));
  };
  for (const int64_t column : arch.exchange.grid.tile_columns) check_inside("tile_columns", {column, 0});
  for (const int64_t row : arch.exchange.grid.tile_rows) check_inside("tile_rows", {0, row});
  for (const Router& port : grid.dram_ports) check_inside("dram_ports", port);
  if (std::ssize(grid.tiles) == arch.tiles.count) return;
  settings.find("tiles.count")
      ->fail(fmt::format("tiles.count is {}, and the keys under exchange.grid have places for {} tiles",
                         arch.tiles.count, grid.tiles.size()));
}

/// A MAC unit is a value, a record in the keys below its own, or a value that such keys change.
void read_key(const Key& key, const Settings& settings, const Yaml& root) {
  MacUnit* const* mac = std::get_if<MacUnit*>(&key.field);
  const Yaml record = mac != nullptr ? mac_fields(settings, key.path) : Yaml{.kind = Yaml::Kind::map};
  const Yaml* value = is_whole_record(record) ? &record : settings.find(key.path);
  if (value == nullptr && !key.is_optional) {
    root.fail(fmt::format("the key '{}' is missing ({}: {}); give it, or start from a preset with 'extends'",
                          key.path, key.unit, key.meaning));
  }
  if (value != nullptr) assign(key, *value);
  if (record.children.empty()) return;
  if ((*mac)->records.empty()) {
    record.fail(fmt::format("{} has no record to change; name a preset, or give a whole one", key.path));
  }
  change_records(record, **mac);
}

}  // namespace

Architecture load_architecture(const std::string& name_or_path, const Names& settings) {
  Architecture arch;
  const Document document = load_architecture_document(name_or_path, arch.warnings);
  Settings values(arch.warnings);
  values.add_file(load_document(PresetKind::defaults, "energy-and-area"));
  values.add_file(document);
  const bool file_has_tiles = values.find_under("tiles") != nullptr;
  const bool file_has_array = values.find_under("vanilla") != nullptr;
  for (const std::string& setting : settings) values.add_flag(setting);
  arch.has_tiles = file_has_tiles && values.find_under("tiles") != nullptr;
  arch.has_array = file_has_array && values.find_under("vanilla") != nullptr;
  arch.name = document.name;
  if (const Yaml* name = document.root.find("name")) arch.name = name->as_text();
  if (const Yaml* description = document.root.find("description")) arch.description = description->as_text();
  refuse_absent_units(values, arch);
  arch.tiles.modes = named_modes(values);
  arch.array.rates = named_rates(values);
  const std::vector<Key> keys = keys_of(arch);
  refuse_unknown_keys(values, keys);
  for (const Key& key : keys) read_key(key, values, document.root);
  if (arch.tiles.rtl_count > arch.tiles.count) {
    values.find("tiles.rtl_count")
        ->fail_expecting(fmt::format("at most tiles.count, which is {}", arch.tiles.count));
  }
  check_modes(arch.tiles, values);
  if (arch.exchange.has_links()) check_grid(arch, values);
  return arch;
}

}  // namespace tilesim
