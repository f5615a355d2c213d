#include "workloads/import/yaml/overrides.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "workloads/import/yaml/operators.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/winograd/winograd.hpp"
#include "workloads/passes/smoothing.hpp"

namespace tilesim {
namespace {

bool matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool takes(const Operator& op, const Yaml& entry) {
  const std::string key = entry.key_word();
  if (key == "plan") return takes_plan(op, entry);
  if (key == "algorithm" || key == "winograd_tile") return op.is_forward_conv();
  if (key == "partials") return multiplies(op);
  return key == "match" || key == "unit" || key == "format" || key == "activation_format" ||
         key == "attention_format" || key == "kv_format" || key == "memory" || op.is_contraction();
}

int64_t read_given_scale(const Yaml& scale) {
  return scale.as_integer(lowest_log2_scale, highest_log2_scale);
}

void read_scales(const Yaml& scales, Precision& precision) {
  scales.allow_only({matrix_operand_names.begin(), matrix_operand_names.end()});
  if (const Yaml* input = scales.find(matrix_operand_names[0])) {
    precision.scales[0] = read_given_scale(*input);
  }
  const Yaml* weights = scales.find(matrix_operand_names[1]);
  if (weights == nullptr) return;
  Shape& each = precision.weight_scales;
  each.clear();
  if (weights->kind == Yaml::Kind::list) {
    std::transform(weights->children.begin(), weights->children.end(), std::back_inserter(each),
                   read_given_scale);
  }
  precision.scales[1] =
      each.empty() ? read_given_scale(*weights) : *std::min_element(each.begin(), each.end());
}

std::array<const Format*, 2> operand_formats(const Precision& precision) {
  return {precision.format, precision.weight_format != nullptr ? precision.weight_format : precision.format};
}

void read_smoothing(const Yaml& smooth, Precision& precision) {
  precision.smoothing_factors.clear();
  precision.smoothing.reset();
  if (smooth.kind != Yaml::Kind::list) {
    precision.smoothing = smoothing_strength(smooth.as_real(), smooth.location);
    return;
  }
  for (const Yaml& factor : smooth.children) {
    const double value = precision.smoothing_factors.emplace_back(static_cast<float>(factor.as_real()));
    if (!(value >= 1 / largest_smoothing_factor && value <= largest_smoothing_factor)) {
      factor.fail(fmt::format("a factor must be from 1/{0} to {0}", largest_smoothing_factor));
    }
  }
}

void read_formats(const Yaml& item, Operator& op) {
  const auto read = [&](const char* key, auto checked, const Format*& format) {
    const Yaml* name = item.find(key);
    if (name != nullptr) format = &checked(format_named(name->as_text(), name->location), name->location);
    return name != nullptr;
  };
  Precision& precision = op.hints.precision;
  if (read("format", convertible_format, precision.format)) {
    precision.weight_format = nullptr;
    if (!precision.format->is_narrow()) precision.activation_format = nullptr;
    if (is_attention(op)) read("format", format_for_attention, precision.attention_format);
  }
  if (read("activation_format", format_for_activations, precision.activation_format) &&
      precision.format == nullptr) {
    precision.format = precision.activation_format;
  }
  read("attention_format", format_for_attention, precision.attention_format);
  read("kv_format", format_for_cache, precision.kv_format);
  if (op.is_contraction()) read("weight_format", convertible_format, precision.weight_format);
}

void read_precision(const Yaml& item, Operator& op) {
  Precision& precision = op.hints.precision;
  const std::array before = operand_formats(precision);
  read_formats(item, op);
  if (!op.is_contraction()) return;
  if (const Yaml* smooth = item.find("smooth")) read_smoothing(*smooth, precision);
  // A scale suits only the format that it was given for.
  for (const size_t side : {0, 1}) {
    if (before.at(side) == nullptr || before.at(side) == operand_formats(precision).at(side)) continue;
    precision.scales.at(side).reset();
    if (side == 1) precision.weight_scales.clear();
  }
  if (const Yaml* mode = item.find("rounding")) {
    precision.rounding = rounding_named(mode->as_text(), mode->location);
  }
  if (const Yaml* scales = item.find("scales")) read_scales(*scales, precision);
}

/// Returns the scaled format that has this suffix after the name of the one that it is derived from.
const Format& derived_format(const Format& format, std::string_view suffix, const Scaling& scaling,
                             const Location& where) {
  const std::string name = fmt::format("{}_{}", format.name, suffix);
  const Format* known = find_registered_format(name);
  if (format.bits > 8 || (known != nullptr && known->scaling != scaling)) {
    throw InputError(
        where, fmt::format("an attention cannot give {} a scale for each {}; define a scaled format for it",
                           format.name, suffix));
  }
  return known != nullptr ? *known : add_format(scaled_format(name, scaling));
}

void apply_to(const Yaml& item, Graph& graph, Operator& op) {
  if (item.find("plan") != nullptr) {
    op.hints.plan.reset();
    op.hints.blocks.reset();
  }
  // An override that gives attentions a format wants them whole.
  if (item.find("attention_format") == nullptr && item.find("kv_format") == nullptr) {
    op.hints.is_overridden = true;
  }
  read_choices(item, op, graph.warnings);
  read_result_memory(item, op, graph);
  read_precision(item, op);
  if (!op.is_forward_conv()) return;
  if (const Yaml* algorithm = item.find("algorithm")) op.hints.algorithm = read_algorithm(*algorithm);
  if (const Yaml* tile = item.find("winograd_tile")) {
    op.hints.winograd = {tile->as_choice({"2", "4"}) == 0 ? 2 : 4};
  }
  try {
    check_winograd(graph, op);
  } catch (const InputError& error) {
    item.fail(error.what());
  }
}

void warn_of_unused_format(const Yaml& item, Graph& graph) {
  const Yaml* name = item.find("format");
  if (name == nullptr || !format_named(name->as_text(), name->location).is_narrow()) return;
  graph.warnings.push_back(
      fmt::format("{}: only operators that multiply matrices run in {}, and '{}' matches none of them",
                  to_string(name->location), name->scalar, item.at("match").scalar));
}

}  // namespace

void apply_override(const Yaml& item, Graph& graph) {
  item.allow_only({"match", "format", "weight_format", "activation_format", "attention_format", "kv_format",
                   "smooth", "partials", "rounding", "scales", "unit", "algorithm", "winograd_tile", "plan",
                   "memory"});
  const Yaml& pattern = item.at("match");
  Names names;
  std::vector<Operator*> matched;
  for (Operator& op : graph.operators) {
    if (matches(pattern.as_text(), names.emplace_back(op.name))) matched.push_back(&op);
  }
  if (matched.empty()) pattern.fail(unknown_name_message("operator", pattern.as_text(), names));
  for (const Yaml& entry : item.as_map()) {
    if (std::none_of(matched.begin(), matched.end(), [&](const Operator* op) { return takes(*op, entry); })) {
      entry.fail(fmt::format("no operator that matches '{}' takes {}", pattern.as_text(), entry.key));
    }
  }
  for (Operator* op : matched) apply_to(item, graph, *op);
  if (std::none_of(matched.begin(), matched.end(), [](const Operator* op) { return multiplies(*op); })) {
    warn_of_unused_format(item, graph);
  }
}

const Format& convertible_format(const Format& format, const Location& where) {
  if (!format.is_float()) {
    throw InputError(where, fmt::format("a workload can be converted to floats, and not to {}. Integers need "
                                        "scales, as int8_row and int4_1x128 have",
                                        format.name));
  }
  return format;
}

const Format& format_for_activations(const Format& format, const Location& where) {
  if (!format.is_float() || format.is_narrow()) {
    throw InputError(where,
                     fmt::format("activations need a float of 16 bits or more, and not {}", format.name));
  }
  return format;
}

const Format& format_for_attention(const Format& format, const Location& where) {
  if (!convertible_format(format, where).is_narrow() || format.is_scaled()) return format;
  return derived_format(format, "row", {&format, {1, 0}, &formats::e8m0, Rounding::up}, where);
}

const Format& format_for_cache(const Format& format, const Location& where) {
  const Format& own = format_for_attention(format, where);
  Scaling scaling = own.scaling;
  if (own.is_scaled() && scaling.block.rows != 1) {
    throw InputError(
        where,
        fmt::format("a KV cache grows by one token at a time, and in {} several share a scale", own.name));
  }
  return std::exchange(scaling.has_tensor_scale, false) ? derived_format(own, "block", scaling, where) : own;
}

double smoothing_strength(double alpha, const Location& where) {
  if (!(alpha >= 0 && alpha <= 1)) {
    throw InputError(where, fmt::format("the strength is {}; expected a number from 0 to 1", alpha));
  }
  return alpha;
}

}  // namespace tilesim
