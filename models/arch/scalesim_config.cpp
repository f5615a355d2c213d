#include "models/arch/scalesim_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/files.hpp"

namespace tilesim {
namespace {

/// Holds an INI file's entries by lower-case key. Sections are ignored, as SCALE-Sim's keys are unique.
class Ini {
 public:
  explicit Ini(const std::filesystem::path& path) : where_{path.string()} {
    const std::string text = read_text_file(path);
    Location line = where_;
    for (const std::string_view content : split(text, '\n')) {
      ++line.line;
      read_line(trimmed(content.substr(0, content.find_first_of("#;"))), line);
    }
  }

  std::optional<Yaml> take(std::string_view key) {
    auto entry = entries_.extract(lower_case(key));
    return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
  }

  Yaml take_required(std::string_view key) {
    if (std::optional<Yaml> entry = take(key)) return std::move(*entry);
    throw InputError(where_, fmt::format("the setting '{}' is missing", key));
  }

  std::vector<Yaml> rest() const {
    std::vector<Yaml> entries;
    for (const auto& entry : entries_) entries.push_back(entry.second);
    std::sort(entries.begin(), entries.end(),
              [](const Yaml& a, const Yaml& b) { return a.location.line < b.location.line; });
    return entries;
  }

 private:
  void read_line(std::string_view text, const Location& line) {
    if (text.empty() || (text.starts_with('[') && text.ends_with(']'))) return;
    const size_t mark = text.find_first_of(":=");
    if (mark == std::string_view::npos) {
      throw InputError(line, "expected [section], or a key and a value with ':' or '=' between them");
    }
    const std::string key(trimmed(text.substr(0, mark)));
    const Yaml entry{Yaml::Kind::scalar, key, line, std::string(trimmed(text.substr(mark + 1)))};
    // SCALE-Sim 1 omits the unit from the keys of the buffer sizes.
    const std::string word = lower_case(key) + (lower_case(key).ends_with("sramsz") ? "kb" : "");
    if (!entries_.emplace(word, entry).second) entry.fail(fmt::format("duplicate key '{}'", key));
  }

  Location where_;
  std::map<std::string, Yaml> entries_;
};

void set(Yaml& root, const std::string& key, Yaml value) {
  std::erase_if(root.children, [&](const Yaml& entry) { return entry.key == key; });
  value.key = key;
  value.scalar = value.word();
  root.children.push_back(std::move(value));
}

/// Refuses a value like "1,024", which could be one size or SCALE-Sim 1's pair of a minimum and a maximum.
void refuse_grouped_digits(const Yaml& entry) {
  const std::vector<std::string_view> parts = split(entry.scalar, ',');
  if (parts.size() < 2 || parts[1].size() != 3 || trimmed(parts[1]) != parts[1]) return;
  entry.fail(
      fmt::format("{} is '{}', which may be one number or two; drop the comma, or put a blank after it",
                  entry.key, entry.scalar));
}

/// SCALE-Sim takes a list for some settings, and a single run uses its first entry.
Yaml first_of_list(Yaml entry, Names& warnings) {
  if (const size_t comma = entry.scalar.find(','); comma != std::string::npos) {
    entry.scalar = std::string(trimmed(entry.scalar.substr(0, comma)));
    warnings.push_back(
        fmt::format("{}: as in SCALE-Sim, only the first {} counts", to_string(entry.location), entry.key));
  }
  return entry;
}

/// SCALE-Sim 3 reads DRAM at these two rates in parallel, and uses Bandwidth only for writes.
void warn_of_read_bandwidths(Ini& ini, int64_t bytes_per_cycle, Names& warnings) {
  for (const char* key : {"IfmapSRAMBankBandwidth", "FilterSRAMBankBandwidth"}) {
    const std::optional<Yaml> entry = ini.take(key);
    if (!entry || parse_integer(entry->scalar) == bytes_per_cycle) continue;
    warnings.push_back(
        fmt::format("{}: SCALE-Sim 3 reads DRAM at {}, {} words a cycle. That is not modelled: "
                    "here all operands share one bus of Bandwidth, {}, so the stalls differ",
                    to_string(entry->location), key, entry->scalar, bytes_per_cycle));
  }
}

/// SCALE-Sim's words are bytes, and its bandwidth is in words a cycle.
void read_bandwidth(Ini& ini, Yaml& root, Names& warnings) {
  const std::optional<Yaml> mode = ini.take("InterfaceBandwidth");
  if (mode && mode->word() == "user") {
    Yaml words = first_of_list(ini.take_required("Bandwidth"), warnings);
    const int64_t bytes_per_cycle = words.as_integer(1, 4096);
    warn_of_read_bandwidths(ini, bytes_per_cycle, warnings);
    set(root, "vanilla.bus_bytes", words);
    words.scalar =
        fmt::format("{}", static_cast<double>(bytes_per_cycle) * root.at("clock_mhz").as_real() / 1000);
    set(root, "dram.gb_per_s", words);
    return;
  }
  if (mode && mode->word() != "calc") mode->fail_expecting("CALC or USER");
  ini.take("Bandwidth");
  warnings.push_back(
      fmt::format("{}: without 'InterfaceBandwidth: USER' SCALE-Sim has no stalls, so its cycles are "
                  "'compute' here. Stalls are those of the default dram.gb_per_s",
                  to_string(mode ? mode->location : root.location)));
}

/// Consumes a switch and its parameters, which mean nothing while it is off. Warns if the switch is on.
void read_switch(Ini& ini, std::string_view name, const Names& parameters, Names& warnings) {
  for (const std::string& parameter : parameters) ini.take(parameter);
  const std::optional<Yaml> entry = ini.take(name);
  if (!entry || entry->word() == "false" || entry->scalar == "0") return;
  warnings.push_back(
      fmt::format("{}: {} is not modelled, and is ignored", to_string(entry->location), entry->key));
}

void warn_of_the_rest(Ini& ini, const std::string& file, Names& warnings) {
  read_switch(ini, "SparsitySupport",
              {"SparseRep", "OptimizedMapping", "BlockSize", "RandomNumberGeneratorSeed"}, warnings);
  read_switch(ini, "IfmapCustomLayout", {"IfmapSRAMBankBandwidth", "IfmapSRAMBankNum", "IfmapSRAMBankPort"},
              warnings);
  read_switch(ini, "FilterCustomLayout",
              {"FilterSRAMBankBandwidth", "FilterSRAMBankNum", "FilterSRAMBankPort"}, warnings);
  read_switch(ini, "UseRamulatorTrace", {"ReadRequestBuffer", "WriteRequestBuffer"}, warnings);
  // The offsets only affect the addresses in SCALE-Sim's traces.
  for (const char* offset : {"IfmapOffset", "FilterOffset", "OfmapOffset"}) ini.take(offset);
  Names ignored;
  for (const Yaml& entry : ini.rest()) {
    if (!entry.key_word().ends_with("memorybanks") || entry.scalar != "1") ignored.push_back(entry.key);
  }
  if (!ignored.empty()) {
    warnings.push_back(fmt::format("{}: not modelled, and ignored: {}", file, joined(ignored)));
  }
}

}  // namespace

Document read_scalesim_config(const std::filesystem::path& path, Names& warnings) {
  Ini ini(path);
  Document document = load_document(PresetKind::defaults, "scalesim");
  document.root.location = {path.string()};
  const std::optional<Yaml> name = ini.take("run_name");
  document.name = name ? replaced(name->scalar, "\"", "") : "";
  if (document.name.empty()) document.name = path.stem().string();
  for (const auto& [theirs, ours] : {std::pair{"ArrayHeight", "rows"},
                                     {"ArrayWidth", "cols"},
                                     {"Dataflow", "dataflow"},
                                     {"IfmapSramSzkB", "input_buffer_kib"},
                                     {"FilterSramSzkB", "filter_buffer_kib"},
                                     {"OfmapSramSzkB", "result_buffer_kib"}}) {
    const Yaml entry = ini.take_required(theirs);
    refuse_grouped_digits(entry);
    set(document.root, fmt::format("vanilla.{}", ours), first_of_list(entry, warnings));
  }
  read_bandwidth(ini, document.root, warnings);
  warn_of_the_rest(ini, path.string(), warnings);
  return document;
}

}  // namespace tilesim
