#include "models/arch/loader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/arch/keys.hpp"
#include "support/overloaded.hpp"
#include "support/presets.hpp"

namespace tilesim {
namespace {

/// The values of a chain of files, each keyed by its dotted path. Later ones replace earlier ones in place.
class Settings {
 public:
  void add_file(const Document& document, int depth = 0) {
    constexpr int longest_chain = 32;
    check_file_version(document.root);
    if (const Yaml* base = document.root.find("extends")) {
      if (depth == longest_chain) base->fail("the files extend one another in a circle");
      add_file(load_document(PresetKind::architecture, base->as_text(), document.folder, base->location),
               depth + 1);
    }
    std::set<std::string> paths;
    for (const Yaml& entry : document.root.as_map()) {
      if (entry.key != "extends" && entry.key != "version" && entry.key != "name" &&
          entry.key != "description") {
        add(entry, entry.key, paths);
      }
    }
  }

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

  const std::vector<Yaml>& values() const { return values_; }

 private:
  void add(const Yaml& value, const std::string& path, std::set<std::string>& paths_in_file) {
    if (value.kind == Yaml::Kind::map) {
      for (const Yaml& entry : value.children) add(entry, path + "." + entry.key, paths_in_file);
      return;
    }
    if (!paths_in_file.insert(path).second) value.fail(fmt::format("duplicate key '{}'", path));
    if (value.kind == Yaml::Kind::null && remove_mode(path)) return;
    const Yaml* earlier = find(path);
    Yaml& slot = earlier != nullptr ? values_[earlier - values_.data()] : values_.emplace_back();
    slot = value;
    slot.key = path;
  }

  bool remove_mode(const std::string& path) {
    if (!path.starts_with(modes_prefix) || path.find('.', modes_prefix.size()) != std::string::npos) {
      return false;
    }
    return std::erase_if(values_, [&](const Yaml& value) { return value.key.starts_with(path + "."); }) > 0;
  }

  std::vector<Yaml> values_;
};

/// A mode exists once its operands are given. Without them, a mistyped name is an unknown key.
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

void refuse_unknown_keys(const Settings& settings, const std::vector<Key>& keys) {
  Names paths;
  for (const Key& key : keys) paths.push_back(key.path);
  for (const Yaml& value : settings.values()) {
    if (std::find(paths.begin(), paths.end(), value.key) != paths.end()) continue;
    const auto is_inside = [&](const std::string& path) { return path.starts_with(value.key + "."); };
    if (std::any_of(paths.begin(), paths.end(), is_inside)) value.fail_expecting("a map of keys and values");
    paths.insert(paths.end(), {"extends", "name", "description", "version"});
    value.fail(unknown_name_message("key", value.key, paths));
  }
}

const Format* read_operand_format(const Yaml& value) {
  const Format& format = format_named(value.as_text(), value.location);
  if (!holds_exactly(formats::float32, format)) value.fail_expecting("float formats of at most 32 bits");
  return &format;
}

void assign(const Key& key, const Yaml& value) {
  std::visit(
      Overloaded{[&](int64_t* field) {
                   *field =
                       value.as_integer(static_cast<int64_t>(key.lowest), static_cast<int64_t>(key.highest));
                 },
                 [&](double* field) {
                   *field = value.as_real();
                   if (*field < key.lowest || *field > key.highest) {
                     value.fail_expecting(fmt::format("a number from {} to {}", key.lowest, key.highest));
                   }
                 },
                 [&](bool* field) { *field = value.as_bool(); },
                 [&](const Format** field) {
                   *field = &format_named(value.as_text(), value.location);
                   if (*field != &formats::float16 && *field != &formats::float32) {
                     value.fail_expecting("float16 or float32");
                   }
                 },
                 [&](std::vector<const Format*>* field) {
                   if (value.as_list().empty()) value.fail_expecting("at least one format");
                   for (const Yaml& item : value.as_list()) {
                     field->push_back(read_operand_format(item));
                     if (field->back()->bits != field->front()->bits) {
                       value.fail_expecting("formats of one width");
                     }
                   }
                 },
                 [&](const MacUnit** field) { *field = &mac_unit_named(value.as_text(), value.location); }},
      key.field);
}

void check_modes(const TileConfig& tiles, const Settings& settings) {
  for (const MatrixMode& mode : tiles.modes) {
    if (tiles.matrix_units % mode.units_per_output != 0) {
      settings.find("tiles.matrix_units")
          ->fail_expecting(fmt::format("a multiple of {}{}.units_per_output, which is {}", modes_prefix,
                                       mode.name, mode.units_per_output));
    }
    for (const Format* format : mode.operands) {
      const MatrixMode* first = tiles.find_mode(*format, *format, *mode.partials);
      if (first == &mode) continue;
      settings.find(fmt::format("{}{}.operands", modes_prefix, mode.name))
          ->fail(fmt::format(
              "the modes '{}' and '{}' both take {} with {} partials; remove one by setting it to null",
              first->name, mode.name, format->name, mode.partials->name));
    }
  }
}

}  // namespace

Architecture load_architecture(const std::string& name_or_path, const Names& settings) {
  const Document document = load_document(PresetKind::architecture, name_or_path);
  Settings values;
  values.add_file(document);
  for (const std::string& setting : settings) values.add_flag(setting);

  Architecture arch{.name = document.name};
  if (const Yaml* name = document.root.find("name")) arch.name = name->as_text();
  if (const Yaml* description = document.root.find("description")) arch.description = description->as_text();
  arch.tiles.modes = named_modes(values);
  const std::vector<Key> keys = keys_of(arch);
  refuse_unknown_keys(values, keys);
  for (const Key& key : keys) {
    const Yaml* value = values.find(key.path);
    if (value == nullptr) {
      document.root.fail(
          fmt::format("the key '{}' is missing ({}: {}); give it, or start from a preset with 'extends'",
                      key.path, key.unit, key.meaning));
    }
    assign(key, *value);
  }
  check_modes(arch.tiles, values);
  return arch;
}

}  // namespace tilesim
