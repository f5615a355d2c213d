#include "sim/eval/recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "isa/io/format_file.hpp"
#include "support/presets.hpp"

namespace tilesim {
namespace {

std::string model_reference(const std::string& workload, const std::filesystem::path& folder) {
  const Names presets = preset_names(PresetKind::workload);
  const auto is_preset = [&](const std::string& name) {
    return std::count(presets.begin(), presets.end(), name) > 0;
  };
  if (is_preset(workload)) return workload;
  const std::string path = std::filesystem::proximate(workload, folder).string();
  return is_preset(path) ? "./" + path : path;
}

/// Returns a glob that matches only this name.
std::string pattern_of(const std::string& name) {
  std::string pattern;
  for (const char c : name) {
    pattern +=
        std::string_view("*?[\\").find(c) == std::string_view::npos ? std::string{c} : std::string{'\\', c};
  }
  return in_quotes(pattern);
}

Names scale_entries(const Precision& precision) {
  Names entries;
  if (precision.scales[0]) entries.push_back(fmt::format("input: {}", *precision.scales[0]));
  if (!precision.weight_scales.empty()) {
    entries.push_back(fmt::format("weights: [{}]", fmt::join(precision.weight_scales, ", ")));
  } else if (precision.scales[1]) {
    entries.push_back(fmt::format("weights: {}", *precision.scales[1]));
  }
  return entries;
}

/// Returns the entries for the formats that differ from those of an earlier override.
Names format_entries(const Precision& precision, const Precision& before) {
  Names entries;
  const auto add = [&](std::string_view key, const Format* format, bool differs) {
    if (format != nullptr && differs) entries.push_back(fmt::format("{}: {}", key, format->name));
  };
  const bool differs = precision.format != before.format;
  add("format", precision.format, differs);
  add("activation_format", precision.activation_format,
      differs || precision.activation_format != before.activation_format);
  add("attention_format", precision.attention_format, precision.attention_format != before.attention_format);
  add("kv_format", precision.kv_format, precision.kv_format != before.kv_format);
  return entries;
}

/// Returns the operator's override entries, leaving out the formats that are common to all operators.
Names entries_of(const Operator& op, const Precision& common) {
  const Precision& precision = op.hints.precision;
  Names entries = format_entries(precision, common);
  if (!op.is_contraction()) return entries;
  if (precision.weight_format != nullptr) {
    entries.push_back(fmt::format("weight_format: {}", precision.weight_format->name));
  }
  if (op.hints.partials != nullptr) entries.push_back(fmt::format("partials: {}", op.hints.partials->name));
  if (precision.rounding != Rounding::nearest_even) {
    entries.push_back(fmt::format("rounding: {}", name_of(precision.rounding)));
  }
  if (!precision.smoothing_factors.empty()) {
    entries.push_back(fmt::format(
        "smooth: [{}]",
        fmt::join(std::vector<float>(precision.smoothing_factors.begin(), precision.smoothing_factors.end()),
                  ", ")));
  }
  if (const Names scales = scale_entries(precision); !scales.empty()) {
    entries.push_back(fmt::format("scales: {{{}}}", joined(scales)));
  }
  return entries;
}

}  // namespace

std::string recipe_text(const RunOptions& options, const Graph& graph, const Format* attention_format,
                        const std::filesystem::path& folder) {
  Precision common = asked_precision(options.conversion);
  // Unlike the flag, an override's format would apply to the attentions too.
  if (common.format != nullptr && common.attention_format == nullptr) {
    common.attention_format = attention_format;
  }
  const Names for_all = format_entries(common, {});
  std::string overrides = for_all.empty() ? "" : fmt::format("  - {{match: \"*\", {}}}\n", joined(for_all));
  for (const Operator& op : graph.operators) {
    const Names entries = entries_of(op, common);
    if (!entries.empty()) {
      overrides += fmt::format("  - {{match: {}, {}}}\n", pattern_of(op.name), joined(entries));
    }
  }
  return fmt::format("version: 1\nmodel: {}\n{}{}{}", in_quotes(model_reference(options.workload, folder)),
                     defined_formats_yaml(), overrides.empty() ? "" : "overrides:\n", overrides);
}

}  // namespace tilesim
