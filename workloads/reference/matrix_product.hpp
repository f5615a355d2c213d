#pragma once

#include <cstdint>

namespace tilesim {

/// The product of a[m, k] and b[k, n] is added to c[m, n]. All are row-major; b and c have row strides.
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

/// On every instruction set, each sum runs along K in order, and each product is rounded before it is added.
void add_product(const MatrixProduct& product);

}  // namespace tilesim
