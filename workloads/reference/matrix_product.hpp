#pragma once

#include <cstdint>

namespace tilesim {

/// Adds a[m, k] x b[k, n] to c[m, n]. All three are row-major, and b's and c's rows may lie further apart.
struct MatrixProduct {
  int64_t m = 0;
  int64_t k = 0;
  int64_t n = 0;
  const double* a = nullptr;
  const double* b = nullptr;
  int64_t b_row_stride = 0;
  double* c = nullptr;
  int64_t c_row_stride = 0;
};

/// Each sum takes its terms in order, and each product is rounded, on any instruction set.
void add_product(const MatrixProduct& product);

}  // namespace tilesim
