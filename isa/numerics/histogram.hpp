#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "isa/numerics/format.hpp"

namespace tilesim {

/// The magnitudes of finite values, in 128 bins a binade. No bin straddles a tie of a format with up to six
/// fraction bits, so it ranks the scales for such a format as the values themselves would.
class MagnitudeHistogram {
 public:
  void add(std::span<const double> values);

  double largest() const { return largest_; }
  int64_t zeros() const { return zeros_; }
  /// By the exponent of their leading bit.
  std::map<int, int64_t> counts() const;
  /// That which so many percent of the values do not exceed, to within a bin. Zeros count.
  double percentile(double percent) const;
  /// With which saturating to the nearest values loses the least energy. Of equals, the lowest that fills the
  /// range.
  int least_error_log2_scale(const Format& format) const;

 private:
  struct Bin {
    int64_t count = 0;
    double sum = 0;
  };

  /// Without the part that no scale changes.
  double squared_error(const Format& format, int log2_scale) const;

  std::map<int, std::vector<Bin>> binades_;
  double largest_ = 0;
  int64_t zeros_ = 0;
  int64_t count_ = 0;
};

}  // namespace tilesim
