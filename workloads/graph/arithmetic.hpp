// What the arithmetic operators mean, in float64.
#pragma once

#include <algorithm>
#include <cmath>

#include "workloads/graph/attributes.hpp"

namespace tilesim {

/// A NaN is passed on.
inline double larger(double a, double b) { return std::isnan(a) || std::isnan(b) ? a + b : std::max(a, b); }

inline double result_of(Arithmetic function, double a, double b) {
  switch (function) {
    case Arithmetic::add:
      return a + b;
    case Arithmetic::subtract:
      return a - b;
    case Arithmetic::multiply:
      return a * b;
    case Arithmetic::divide:
      return a / b;
    case Arithmetic::minimum:
      return -larger(-a, -b);
    case Arithmetic::maximum:
      return larger(a, b);
  }
  unreachable("the arithmetic is one of these");
}

}  // namespace tilesim
