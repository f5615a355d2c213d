#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "isa/io/format_file.hpp"
#include "isa/io/mac_file.hpp"
#include "models/arch/keys.hpp"
#include "models/arch/modes.hpp"
#include "sim/report/report.hpp"
#include "support/dispatch.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

std::string value_text(const Key::Field& field) {
  return dispatch(
      field, [](const int64_t* number) { return std::to_string(*number); },
      [](const double* number) { return fmt::format("{}", *number); },
      [](const bool* flag) { return fmt::format("{}", *flag); },
      [](const Format** format) { return std::string((*format)->name); },
      [](const MacUnit* mac) { return to_yaml(*mac); },
      [](const Choice& choice) { return choice.options[*choice.index]; },
      [](const OneOf<std::vector<int64_t>, std::vector<Router>> auto* list) {
        return fmt::format("{}", *list);
      },
      [](const Choices& choices) { return fmt::format("[{}]", joined(*choices.chosen)); },
      [](const std::vector<const Format*>* formats) {
        return fmt::format("[{}]", joined(names_of(*formats)));
      });
}

/// Lists each format's mode when a run does not choose the partials, like `tilesim formats --arch`.
std::string default_modes(const TileConfig& tiles) {
  std::map<std::string, Names> by_fate;
  for (const Format* format : all_formats()) {
    if (!can_be_multiplied(*format) && !format->is_float()) continue;
    const MatrixMode* mode = default_mode_for(tiles, *format, *format);
    const std::string fate =
        mode == nullptr
            ? "not on the tiles"
            : printable(mode->name) + (takes_as_they_are(*mode, *format, *format) ? "" : ", widened");
    by_fate[fate].emplace_back(format->name);
  }
  std::string text = "# The mode of each format, unless a run asks for other partials:\n";
  for (const auto& [fate, names] : by_fate) text += fmt::format("#   {}: {}\n", fate, joined(names));
  return text;
}

std::string tile_rates(const Architecture& arch) {
  const TileConfig& tiles = arch.tiles;
  std::vector<Names> rows{{"# mode", "weight block", "MACs/cycle/tile", "peak TFLOPS", "partials"}};
  for (const MatrixMode& mode : tiles.modes) {
    rows.push_back({"# " + mode.name, fmt::format("{} x {}", mode.block_inputs, tiles.block_outputs(mode)),
                    fmt::format("{:g}", tiles.macs_per_cycle(mode)),
                    fmt::format("{:.4g}", arch.peak_tflops(mode)), std::string(mode.partials->name)});
  }
  const auto count = static_cast<double>(tiles.count);
  return fmt::format("{}{}# In all, {:.4g} MiB of SRAM and {:.4g} TB/s of exchange.\n",
                     aligned_columns(rows, 1), default_modes(tiles),
                     count * static_cast<double>(tiles.sram_kib) / 1024,
                     count * arch.exchange.bytes_per_cycle * arch.clock_mhz / 1e6);
}

std::string array_rates(const Architecture& arch) {
  const int64_t units = arch.array.rows * arch.array.cols;
  return fmt::format("# The array has {} MAC units, for a peak of {:.4g} TFLOPS{}.\n", with_separators(units),
                     2e-6 * static_cast<double>(units) * arch.clock_mhz,
                     arch.array.rates.empty() ? "" : ", times a format's rate");
}

}  // namespace

std::string to_commented_yaml(Architecture arch) {
  std::string text = fmt::format("{}{}\nversion: 1\nname: {}\n", arch.has_tiles ? tile_rates(arch) : "",
                                 arch.has_array ? array_rates(arch) : "", in_quotes(arch.name));
  if (!arch.description.empty()) text += fmt::format("description: {}\n", in_quotes(arch.description));
  text += defined_formats_yaml();
  std::vector<std::string_view> previous;
  const std::vector<Key> keys = keys_of(arch);
  for (const Key& key : keys) {
    const std::vector<std::string_view> path = split(key.path, '.');
    size_t depth =
        std::mismatch(path.begin(), path.end() - 1, previous.begin(), previous.end()).first - path.begin();
    for (; depth + 1 < path.size(); ++depth) text += fmt::format("{:{}}{}:\n", "", 2 * depth, path[depth]);
    const std::string setting = fmt::format("{:{}}{}: {}", "", 2 * depth, path.back(), value_text(key.field));
    text += fmt::format("{:<33} # {}: {}\n", setting, key.unit, key.meaning);
    previous = path;
  }
  return text;
}

}  // namespace tilesim
