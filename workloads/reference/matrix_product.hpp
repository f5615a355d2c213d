#pragma once

#include <cstdint>

namespace tilesim {

/// A calibration needs only the sizes of values, and float32 sums are twice as fast.
enum class Sums { float64, float32 };

/// The product of a[m, k] and b[k, n] is added to c[m, n]. a and c are row-major.
struct MatrixProduct {
  int64_t m = 0;
  int64_t k = 0;
  int64_t n = 0;
  const double* a = nullptr;
  const double* b = nullptr;
  int64_t b_row_stride = 0;
  double* c = nullptr;
  int64_t c_row_stride = 0;
  int64_t b_column_stride = 1;
};

/// On every instruction set, each sum runs along K in order, and each product is rounded before it is added.
void add_product(const MatrixProduct& product, Sums sums = Sums::float64);

}  // namespace tilesim
