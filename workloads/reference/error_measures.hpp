#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "isa/numerics/format.hpp"

namespace tilesim {

/// This SQNR stands for minus infinity, which JSON cannot hold. It is reported for an unbounded error, and
/// for any error against a reference of zeros.
inline constexpr double worst_sqnr_db = -999;

struct ErrorMeasures {
  std::optional<double> sqnr_db;  ///< An exact result has no SQNR.
  double relative_noise = 0;      ///< The error's energy is divided by the reference's.
  double max_abs_error = 0;       ///< An unbounded error is given as the largest double.
  int64_t mismatches = 0;
  int64_t saturated = 0;    ///< This many finite reference values are beyond the format's range.
  int64_t underflowed = 0;  ///< This many reference values below the format's smallest came out as zero.
  int64_t nonfinite = 0;    ///< The result has this many infinities and NaNs.
};

/// Returns the SQNR in decibels, or nothing if there is no noise.
std::optional<double> sqnr_db_of(long double relative_noise);

/// A NaN matches a NaN, and an infinity matches itself. Any other pair with either has an infinite error.
double absolute_error(double got, double want);

/// Measures the error of a result that comes in parts.
class ErrorMeter {
 public:
  explicit ErrorMeter(const Format& format, double scale = 1, double zero_point = 0);
  void add(std::span<const double> result, std::span<const double> reference);
  ErrorMeasures measures() const;

 private:
  double largest_;
  double lowest_;
  double smallest_;
  ErrorMeasures counts_;
  // The sums are long doubles, because the square of a float64 can leave float64's range.
  long double signal_ = 0;
  long double noise_ = 0;
};

/// Matching NaNs and infinities add to neither signal nor noise. For a quantized result, pass its values in
/// real units, along with its scale and its zero point.
ErrorMeasures measure_error(std::span<const double> result, std::span<const double> reference,
                            const Format& format, double scale = 1, double zero_point = 0);

}  // namespace tilesim
