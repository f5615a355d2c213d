// Derives the matrices of Winograd's algorithm by the Cook-Toom construction.
#pragma once

#include <span>
#include <vector>

#include "workloads/graph/hints.hpp"

namespace tilesim {

struct Coefficients {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> entries;  ///< The entries are in row-major order.

  double at(int64_t row, int64_t column) const { return entries[row * columns + column]; }
  /// Returns the largest factor by which the row can amplify the largest entry of a vector.
  double gain(int64_t row) const;
};

/// A tile of outputs is `inverse` ((`filter` g) * (`input` d)), with each matrix applied along rows and along
/// columns.
struct WinogradMatrices {
  Coefficients input;
  Coefficients filter;
  Coefficients inverse;
  /// These two hold `filter` with each row's division postponed. For the usual points, a filter's transform
  /// is then exact until that division, so a rounding tie stays a tie.
  Coefficients filter_numerators;
  std::vector<double> filter_denominators;
};

/// Interpolates at the points, which must differ, and at infinity, for three taps and one output fewer than
/// there are points. The entries are derived as exact rationals, and rounded once.
WinogradMatrices cook_toom_matrices(std::span<const Fraction> points);

}  // namespace tilesim
