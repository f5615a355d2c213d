#pragma once

#include <vector>

namespace tilesim {

/// Keeps a sum of finite doubles without error, as Shewchuk's expansion. The sum must not overflow.
class ExactSum {
 public:
  void add(double value);

  /// Returns the sum if it is a double, or else the neighbouring double whose last bit is odd. Rounding that
  /// result to at most 51 bits gives the same as rounding the exact sum.
  double rounded_to_odd() const;

 private:
  std::vector<double> parts_;  ///< The parts ascend in magnitude, and their bits do not overlap.
};

}  // namespace tilesim
