#include "workloads/reference/error_measures.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

namespace tilesim {

double absolute_error(double got, double want) {
  if (got == want || (std::isnan(got) && std::isnan(want))) return 0;
  return std::isnan(got - want) ? std::numeric_limits<double>::infinity() : std::abs(got - want);
}

std::optional<double> sqnr_db_of(long double relative_noise) {
  if (relative_noise <= 0) return std::nullopt;
  // Rounding keeps the last bits of the host's logarithm out of the report.
  const auto decibels = static_cast<double>(0 - 10 * std::log10(relative_noise));
  return std::max(worst_sqnr_db, std::round(decibels * 1e6) / 1e6);
}

ErrorMeter::ErrorMeter(const Format& format, double scale, double zero_point)
    : largest_((largest_value(format) - zero_point) * scale),
      lowest_((-largest_value(format) - (format.is_float() ? 0 : 1) - zero_point) * scale),
      smallest_(smallest_positive_value(format) * scale) {}

void ErrorMeter::add(std::span<const double> result, std::span<const double> reference) {
  ensure(result.size() == reference.size(), "a reference value for each result");
  // The loop works on copies, which stay in registers.
  ErrorMeasures measures = counts_;
  long double signal = signal_;
  long double noise = noise_;
  for (size_t i = 0; i < result.size(); ++i) {
    const double got = result[i];
    const double want = reference[i];
    measures.nonfinite += std::isfinite(got) ? 0 : 1;
    if (std::isfinite(want)) {
      signal += static_cast<long double>(want) * want;
      measures.saturated += want > largest_ || want < lowest_ ? 1 : 0;
      measures.underflowed += got == 0 && want != 0 && std::abs(want) < smallest_ ? 1 : 0;
    }
    const double error = absolute_error(got, want);
    if (error == 0) continue;
    ++measures.mismatches;
    // Once the error is unbounded the noise is not needed, and x87 is slow on infinities.
    if (std::isfinite(error)) noise += static_cast<long double>(error) * error;
    measures.max_abs_error = std::max(measures.max_abs_error, error);
  }
  std::tie(counts_, signal_, noise_) = std::tie(measures, signal, noise);
}

ErrorMeasures ErrorMeter::measures() const {
  ErrorMeasures measures = counts_;
  const bool is_unbounded = std::isinf(measures.max_abs_error);
  measures.max_abs_error = std::min(measures.max_abs_error, std::numeric_limits<double>::max());
  if (measures.mismatches == 0) return measures;
  const long double relative_noise =
      is_unbounded ? std::numeric_limits<long double>::infinity() : noise_ / signal_;
  measures.relative_noise = static_cast<double>(relative_noise);
  measures.sqnr_db = sqnr_db_of(relative_noise);
  return measures;
}

ErrorMeasures measure_error(std::span<const double> result, std::span<const double> reference,
                            const Format& format, double scale, double zero_point) {
  ErrorMeter meter(format, scale, zero_point);
  meter.add(result, reference);
  return meter.measures();
}

}  // namespace tilesim
