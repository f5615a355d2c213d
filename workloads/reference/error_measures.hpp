#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "isa/numerics/format.hpp"

namespace tilesim {

/// Stands for minus infinity, which JSON cannot hold: an error without bound, or any error on a reference of
/// zeros.
inline constexpr double worst_sqnr_db = -999;

struct ErrorMeasures {
  std::optional<double> sqnr_db;  ///< Absent for an exact result.
  double relative_noise = 0;      ///< The energy of the error over that of the reference.
  double max_abs_error = 0;       ///< The largest double for an error without bound.
  int64_t mismatches = 0;
  int64_t saturated = 0;    ///< Finite reference values beyond the format's range.
  int64_t underflowed = 0;  ///< Reference values below the format's smallest that came out as zero.
  int64_t nonfinite = 0;    ///< Infinities and NaNs in the result.
};

/// None for no noise.
std::optional<double> sqnr_db_of(long double relative_noise);

/// NaN matches NaN, and an infinity itself. Any other pair with one of them is infinitely far apart.
double absolute_error(double got, double want);

/// Matching NaNs and infinities add to neither signal nor noise. The scale and the zero point are those of a
/// quantized result, which is given in real units.
ErrorMeasures measure_error(std::span<const double> result, std::span<const double> reference,
                            const Format& format, double scale = 1, double zero_point = 0);

}  // namespace tilesim
