#include "workloads/graph/value_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "isa/numerics/convert.hpp"
#include "isa/numerics/random.hpp"
#include "isa/numerics/scaled/parts.hpp"
#include "support/parallel.hpp"
#include "support/simd_clones.hpp"

namespace tilesim {
namespace {

void check_unchanged(const Value& value, const Tensor& given, const Location& where) {
  const std::vector<double> before = values_of(given);
  const std::vector<double> after = values_of(value.data.read());
  const auto changed = std::mismatch(before.begin(), before.end(), after.begin()).first;
  if (changed == before.end()) return;
  throw InputError(
      where, fmt::format("'{}' is {}, which cannot hold {}", value.name, value.type.format->name, *changed));
}

/// `values` are those of the tensor from element `first` on.
template <class Real>
TILESIM_SIMD_CLONES void multiply(std::span<Real> values, size_t first, const ChannelFactors& factors,
                                  double common) {
  if (factors.values.empty() && common == 1) return;
  const size_t run = factors.values.empty() ? first + values.size() : factors.run;
  for (size_t done = 0; done < values.size();) {
    const size_t index = first + done;
    const size_t count = std::min(run - index % run, values.size() - done);
    const double factor =
        factors.values.empty() ? common : common * factors.values[index / run % factors.values.size()];
    for (Real& value : values.subspan(done, count)) value = static_cast<Real>(value * factor);
    done += count;
  }
}

/// Applies what the passes have done to the workload's tensor, except for the rounding.
void rescale(const Value& value, std::span<double> values, size_t first) {
  if (!value.source) return;
  rescale(*value.source, values, first);
  multiply(values, first, value.factors, std::ldexp(1.0, value.log2_scale));
  multiply(values, first, value.channel_scaling, 1);
}

std::vector<double> rescaled(const Value& value, const Tensor& written) {
  std::vector<double> values;
  values.reserve(written.type.elements());
  for_each_decoded_run(written, [&](size_t first, std::span<double> run) {
    rescale(value, run, first);
    values.insert(values.end(), run.begin(), run.end());
  });
  return values;
}

}  // namespace

std::vector<double> real_values(const Value& value, const Tensor& tensor) {
  std::vector<double> values = values_of(tensor);
  if (!value.quantization) return values;
  const Quantization& quantization = *value.quantization;
  const size_t count = quantization.scales.size();
  const size_t run = count > 1 ? row_major_strides(tensor.type.shape)[quantization.axis] : 1;
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] =
        (values[i] - static_cast<double>(quantization.zero_point)) * quantization.scale(i / run % count);
  }
  return values;
}

Tensor from_real_values(const Value& value, std::span<const double> values) {
  if (!value.quantization) return tensor_of(value.type, values);
  std::vector<double> codes(values.begin(), values.end());
  for (double& code : codes) {
    code =
        std::round(code / value.quantization->scale()) + static_cast<double>(value.quantization->zero_point);
  }
  return tensor_of(value.type, codes);
}

Tensor own_values(const Value& value, uint64_t seed) {
  if (value.data) return value.data.read();
  if (!value.source) return seeded_tensor(value.type, value.distribution, seed, value.name, value.log2_scale);
  Tensor tensor = own_values(*value.source, seed);
  for (const ChannelFactors* factors : {&value.factors, &value.channel_scaling}) {
    if (factors->values.empty()) continue;
    if (tensor.type.format != &formats::float32) tensor = converted(tensor, formats::float32);
    parallel_for_elements(tensor.type.elements(), [&](int64_t begin, int64_t end) {
      multiply(std::span(reinterpret_cast<float*>(tensor.bytes.data()) + begin, end - begin), begin, *factors,
               1);
    });
  }
  if (tensor.type == value.type && value.log2_scale == 0) return tensor;
  return converted(
      tensor, *value.type.format,
      {value.log2_scale, value.rounding, Overflow::saturate, random_key(seed, value.name + " rounded")},
      value.blocks);
}

ValueId add_vector(Graph& graph, const Operator& op, const std::string& suffix, const Format& format,
                   const std::vector<double>& values) {
  const Tensor exact = tensor_of({&formats::float64, {std::ssize(values)}}, values);
  return graph.add_unique({.name = op.name + suffix,
                           .type = {&format, exact.type.shape},
                           .role = Role::constant,
                           .location = op.location,
                           .data = converted(exact, format),
                           .unconverted = exact});
}

void set_data(Value& value, Tensor given, const Location& where, std::vector<std::string>& warnings) {
  if (value.source) {
    Value source = *value.source;
    set_data(source, std::move(given), where, warnings);
    value.source = std::make_shared<const Value>(std::move(source));
    return;
  }
  if (given.type.shape != value.type.shape) {
    const Shape& own = value.type.shape;
    const Shape& other = given.type.shape;
    const bool is_batch = value.role == Role::input && own.size() > 1 && !other.empty() &&
                          std::equal(own.begin() + 1, own.end(), other.begin() + 1, other.end());
    throw InputError(where, fmt::format("'{}' has shape {}, and the values given for it have {}{}",
                                        value.name, to_string(own), to_string(other),
                                        is_batch ? "; --batch sets the first axis" : ""));
  }
  const Format& format = *value.type.format;
  value.unconverted = {};
  value.absence.clear();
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
  const int64_t nonfinite = count_nonfinite(value.data.hold());
  if (const int64_t overflowed = nonfinite > 0 ? nonfinite - count_nonfinite(given) : 0; overflowed > 0) {
    warnings.push_back(fmt::format("{} values of '{}' overflow {} and are no longer finite", overflowed,
                                   value.name, format.name));
  }
  if (!value.quantization) value.unconverted = std::move(given);
}

std::optional<std::vector<double>> unnarrowed_values(const Value& value, uint64_t seed) {
  if (value.source) return ideal_values(value, seed);
  if (!value.unconverted || value.type.elements() == 0) return std::nullopt;
  std::vector<double> values =
      values_of(converted(value.unconverted.read(), formats::float64, {value.log2_scale}));
  values.resize(value.type.elements(), double{values.front()});
  return values;
}

std::vector<double> ideal_values(const Value& value, uint64_t seed) {
  const Value& written = as_written(value);
  std::optional<std::vector<double>> values = unnarrowed_values(written, seed);
  if (!values && !written.quantization) return rescaled(value, own_values(written, seed));
  if (!values) values = real_values(written, own_values(written, seed));
  rescale(value, *values, 0);
  return std::move(*values);
}

std::optional<double> scalar_constant(const Value& value, uint64_t seed) {
  if (value.role != Role::constant || value.type.elements() != 1 || value.quantization ||
      !as_written(value).absence.empty()) {
    return std::nullopt;
  }
  return values_of(own_values(value, seed)).front();
}

void keep_source(Value& value) {
  if (value.source) return;
  auto source = std::make_shared<const Value>(std::move(value));
  value = {.name = source->name,
           .type = source->type,
           .role = source->role,
           .location = source->location,
           .memory = source->memory,
           .source = source,
           .is_derived = source->is_derived,
           .is_state = source->is_state};
}

double furthest_value(const Value& value) {
  if (value.data) return largest_magnitude(values_of(value.data.read()));
  const Distribution& from = value.distribution;
  return std::ldexp(from.kind == Distribution::Kind::normal
                        ? std::abs(from.offset) + 4 * from.spread
                        : std::max(std::abs(from.offset), std::abs(from.offset + from.spread)),
                    value.log2_scale);
}

bool draws_saturate(const Value& value) {
  const Format& format = *value.type.format;
  return furthest_value(value) > largest_value(format) + (format.is_float() ? 0 : 1);
}

}  // namespace tilesim
