#include "workloads/import/huggingface/config_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilesim {

const Yaml* ConfigKeys::find(std::string_view key) {
  asked_.emplace_back(key);
  const Yaml* entry = map_.find(key);
  return entry != nullptr && entry->kind != Yaml::Kind::null ? entry : nullptr;
}

int64_t ConfigKeys::count(std::string_view key, int64_t usual, int64_t most) {
  const Yaml* entry = find(key);
  return entry != nullptr ? entry->as_integer(1, most) : usual;
}

double ConfigKeys::positive(std::string_view key, std::optional<double> usual) {
  if (find(key) == nullptr && usual) return *usual;
  const Yaml& entry = map_.at(key);
  if (entry.as_real() < 1e-30 || entry.as_real() > 1e30) entry.fail_expecting("a number from 1e-30 to 1e30");
  return entry.as_real();
}

bool ConfigKeys::flag(std::string_view key, bool usual) {
  return find(key) != nullptr ? map_.flag(key) : usual;
}

void ConfigKeys::refuse(std::string_view key, std::optional<double> neutral) {
  const Yaml* entry = find(key);
  if (entry == nullptr || entry->word() == "false" || (neutral && parse_real(entry->scalar) == neutral)) {
    return;
  }
  entry->fail(fmt::format("{} changes what the model computes, and is not implemented", entry->key));
}

std::vector<const Yaml*> ConfigKeys::others() const {
  Names absent = asked_;
  std::erase_if(absent, [&](const std::string& key) { return map_.find(key) != nullptr; });
  std::vector<const Yaml*> entries;
  for (const Yaml& entry : map_.children) {
    if (std::count(asked_.begin(), asked_.end(), entry.key_word()) > 0) continue;
    // In YAML, {heads:4} is one key without a value, and a non-breaking space is a part of a key.
    if (entry.key.find_first_of(": \xC2") != std::string::npos) {
      entry.fail(fmt::format("'{}' is no key; put a plain blank after each colon and comma", entry.key));
    }
    const std::optional<std::string> meant = nearest_name(entry.key, absent);
    if (meant && std::abs(std::ssize(*meant) - std::ssize(entry.key)) <= 1) {
      entry.fail(unknown_name_message("key", entry.key, {*meant}));
    }
    entries.push_back(&entry);
  }
  return entries;
}

}  // namespace tilesim
