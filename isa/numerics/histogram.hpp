#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "isa/numerics/format.hpp"

namespace tilesim {

/// Counts the magnitudes of finite values, in 128 bins for each binade. No bin straddles a rounding tie of a
/// format with up to six fraction bits, so for such a format the bins rank scales as the values would.
class MagnitudeHistogram {
 public:
  void add(std::span<const double> values);

  double largest() const { return largest_; }
  int64_t zeros() const { return zeros_; }
  /// Returns the number of values for each exponent of the leading bit.
  std::map<int, int64_t> counts() const;
  /// Returns the magnitude that `percent` percent of the values do not exceed, to within a bin. Zeros count.
  double percentile(double percent) const;
  /// Returns the scale with the least squared error when values round to nearest and saturate. In a tie, it
  /// returns the lowest scale that fills the format's range.
  int least_error_log2_scale(const Format& format) const;

 private:
  struct Bin {
    int64_t count = 0;
    double sum = 0;
  };

  /// Leaves out the error within each bin, which no scale changes.
  double squared_error(const Format& format, int log2_scale) const;

  std::map<int, std::vector<Bin>> binades_;
  double largest_ = 0;
  int64_t zeros_ = 0;
  int64_t count_ = 0;
};

}  // namespace tilesim
