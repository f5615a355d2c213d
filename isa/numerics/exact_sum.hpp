#pragma once

#include <vector>

namespace tilesim {

/// A sum of finite doubles, kept without error as Shewchuk's expansion. It must not overflow.
class ExactSum {
 public:
  void add(double value);

  /// If the sum is no double, its odd neighbour. Rounding that to at most 51 bits is as good as rounding the
  /// sum.
  double rounded_to_odd() const;

 private:
  std::vector<double> parts_;  ///< Ascending in magnitude, and with no bit's place in common.
};

}  // namespace tilesim
