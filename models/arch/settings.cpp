#include "models/arch/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/io/format_file.hpp"
#include "models/arch/keys.hpp"
#include "models/arch/scalesim_config.hpp"
#include "support/files.hpp"

namespace tilesim {

Document load_architecture_document(const std::string& name_or_path, Names& warnings,
                                    const std::filesystem::path& folder, const Location& asked_at) {
  if (has_extension(name_or_path, ".cfg")) return read_scalesim_config(folder / name_or_path, warnings);
  return load_document(PresetKind::architecture, name_or_path, folder, asked_at);
}

void Settings::add_file(const Document& document, int depth) {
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

void Settings::add_flag(const std::string& setting) {
  const Location where{"--set " + setting};
  const size_t equals = setting.find('=');
  if (equals == std::string::npos) throw InputError(where, "expected KEY=VALUE");
  Yaml value = parse_yaml(setting.substr(equals + 1), where.file);
  value.location = where;
  std::set<std::string> paths;
  add(value, setting.substr(0, equals), paths);
}

const Yaml* Settings::find(const std::string& path) const {
  const auto found =
      std::find_if(values_.begin(), values_.end(), [&](const Yaml& value) { return value.key == path; });
  return found == values_.end() ? nullptr : &*found;
}

const Yaml* Settings::find_under(const std::string& path) const {
  const auto found = std::find_if(values_.begin(), values_.end(),
                                  [&](const Yaml& value) { return value.key.starts_with(path + "."); });
  return found == values_.end() ? nullptr : &*found;
}

void Settings::add(const Yaml& value, const std::string& key, std::set<std::string>& paths_in_file) {
  // Keys ignore case, because people write clock_MHz and sram_KiB.
  const std::string path = lower_case(key);
  if (value.kind == Yaml::Kind::map) {
    for (const Yaml& entry : value.children) add(entry, path + "." + entry.key, paths_in_file);
    return;
  }
  if (!paths_in_file.insert(path).second) value.fail(fmt::format("duplicate key '{}'", path));
  if (value.kind == Yaml::Kind::null && remove(path)) return;
  if (path + "." == mac_prefix) {
    // Choosing another MAC unit drops the changes that earlier files made to the previous one.
    std::erase_if(values_, [&](const Yaml& other) {
      return other.key.starts_with(mac_prefix) && !paths_in_file.contains(other.key);
    });
  }
  const Yaml* earlier = find(path);
  Yaml& slot = earlier != nullptr ? values_[earlier - values_.data()] : values_.emplace_back();
  slot = value;
  slot.key = path;
}

/// Removes a matrix mode, or an accelerator and the keys that only it uses. Returns whether any key matched.
bool Settings::remove(const std::string& path) {
  Names prefixes;
  if (path.starts_with(modes_prefix) && path.find('.', modes_prefix.size()) == std::string::npos) {
    prefixes = {path + "."};
  }
  if (path == "tiles") prefixes = {"tiles.", "exchange.", "host_link.", "host.gather_ns"};
  if (path == "vanilla") prefixes = {"vanilla.", "host.register_cycles"};
  return std::erase_if(values_, [&](const Yaml& value) {
           return std::any_of(prefixes.begin(), prefixes.end(),
                              [&](const std::string& prefix) { return value.key.starts_with(prefix); });
         }) > 0;
}

}  // namespace tilesim
