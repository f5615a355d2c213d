#include "isa/numerics/exact_sum.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace tilesim {
namespace {

/// Returns the rounding error (a + b) - sum, where `sum` is the rounded a + b.
double error_of(double a, double b, double sum) {
  const double b_part = sum - a;
  return (a - (sum - b_part)) + (b - b_part);
}

}  // namespace

void ExactSum::add(double value) {
  size_t kept = 0;
  for (const double part : parts_) {
    const double sum = value + part;
    if (const double error = error_of(value, part, sum); error != 0) parts_[kept++] = error;
    value = sum;
  }
  parts_.resize(kept);
  parts_.push_back(value);
}

double ExactSum::rounded_to_odd() const {
  double total = 0;
  for (auto part = parts_.rbegin(); part != parts_.rend(); ++part) {
    const double sum = total + *part;
    const double error = error_of(total, *part, sum);
    total = sum;
    if (error == 0) continue;
    // The remaining parts are too small to change the error's sign.
    const bool is_odd = std::bit_cast<uint64_t>(total) % 2 == 1;
    return is_odd ? total
                  : std::nextafter(total, std::copysign(std::numeric_limits<double>::infinity(), error));
  }
  return total;
}

}  // namespace tilesim
