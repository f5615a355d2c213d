#include "workloads/graph/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include "workloads/graph/quantization.hpp"
#include "workloads/graph/winograd.hpp"

namespace tilesim {
namespace {

void check_unchanged(const Value& value, const Tensor& given, const Location& where) {
  const std::vector<double> before = values_of(given);
  const std::vector<double> after = values_of(value.data.value());
  const auto changed = std::mismatch(before.begin(), before.end(), after.begin()).first;
  if (changed == before.end()) return;
  throw InputError(
      where, fmt::format("'{}' is {}, which cannot hold {}", value.name, value.type.format->name, *changed));
}

Tensor values_after_casts(const Graph& graph, ValueId id, uint64_t seed) {
  Tensor tensor = initial_values(graph, graph.cast_origin(id), seed);
  for (const Operator* op : graph.casts_before(id)) {
    const auto& cast = std::get<CastAttributes>(op->attributes);
    tensor = converted(tensor, *cast.to,
                       {low_six_bits(op->literal_scale.value_or(0)), cast.rounding, cast.overflow});
  }
  return tensor;
}

}  // namespace

void set_data(Value& value, Tensor given, const Location& where, std::vector<std::string>& warnings) {
  if (given.type.shape != value.type.shape) {
    throw InputError(where, fmt::format("'{}' has shape {}, and the values given for it have {}", value.name,
                                        to_string(value.type.shape), to_string(given.type.shape)));
  }
  const Format& format = *value.type.format;
  value.unconverted.reset();
  if (given.type.format == &format && value.log2_scale == 0) {
    value.data = std::move(given);
    return;
  }
  if (value.quantization && given.type.format->is_float()) {
    if (value.quantization->scales.size() > 1) {
      throw InputError(
          where, fmt::format("'{}' has a scale for each channel, so give its codes as integers", value.name));
    }
    warnings.push_back(fmt::format(
        "the floats given for '{}' are taken as real values, and quantized; give integers to set its codes",
        value.name));
    value.data = from_real_values(value, values_of(given));
    value.unconverted = std::move(given);
    return;
  }
  value.data = converted(given, format, {value.log2_scale});
  if (!format.is_float()) check_unchanged(value, given, where);
  const int64_t nonfinite = count_nonfinite(*value.data);
  if (const int64_t overflowed = nonfinite > 0 ? nonfinite - count_nonfinite(given) : 0; overflowed > 0) {
    warnings.push_back(fmt::format("{} values of '{}' overflow {} and are no longer finite", overflowed,
                                   value.name, format.name));
  }
  if (!value.quantization) value.unconverted = std::move(given);
}

std::optional<std::vector<double>> unnarrowed_values(const Value& value) {
  if (!value.unconverted) return std::nullopt;
  std::vector<double> values = values_of(converted(*value.unconverted, formats::float64, {value.log2_scale}));
  values.resize(value.type.elements(), double{values.front()});
  return values;
}

bool draws_saturate(const Value& value) {
  const Distribution& from = value.distribution;
  const double furthest = from.kind == Distribution::Kind::normal
                              ? std::abs(from.offset) + 4 * from.spread
                              : std::max(std::abs(from.offset), std::abs(from.offset + from.spread));
  const Format& format = *value.type.format;
  return std::ldexp(furthest, value.log2_scale) > largest_value(format) + (format.is_float() ? 0 : 1);
}

Tensor initial_values(const Graph& graph, ValueId id, uint64_t seed) {
  const Value& value = graph.values[id];
  if (value.filter_of) {
    const Operator& conv = graph.operators[*value.filter_of];
    return transform_filter(graph, conv, values_after_casts(graph, conv.inputs[1], seed));
  }
  return value.data ? *value.data
                    : seeded_tensor(value.type, value.distribution, seed, value.name, value.log2_scale);
}

}  // namespace tilesim
