#include "workloads/graph/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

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

}  // namespace

void set_data(Value& value, Tensor given, const Location& where, std::vector<std::string>& warnings) {
  if (given.type.shape != value.type.shape) {
    throw InputError(where, fmt::format("'{}' has shape {}, and the values given for it have {}", value.name,
                                        to_string(value.type.shape), to_string(given.type.shape)));
  }
  const Format& format = *value.type.format;
  if (given.type.format == &format && value.log2_scale == 0) {
    value.data = std::move(given);
    return;
  }
  value.data = converted(given, format, {value.log2_scale});
  if (!format.is_float()) check_unchanged(value, given, where);
  const int64_t nonfinite = count_nonfinite(*value.data);
  if (const int64_t overflowed = nonfinite > 0 ? nonfinite - count_nonfinite(given) : 0; overflowed > 0) {
    warnings.push_back(fmt::format("{} values of '{}' overflow {} and are no longer finite", overflowed,
                                   value.name, format.name));
  }
}

Tensor draw_values(const Value& value, uint64_t seed) {
  return seeded_tensor(value.type, value.distribution, seed, value.name, value.log2_scale);
}

}  // namespace tilesim
