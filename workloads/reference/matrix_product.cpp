#include "workloads/reference/matrix_product.hpp"

#include <algorithm>
#include <array>

#include "isa/numerics/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workloads/reference/matrix_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_HAVE_FLOAT64
using Tag = hn::ScalableTag<double>;
#else
using Tag = hn::CappedTag<double, 1>;
#endif
constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(Tag()));
constexpr int64_t panel_columns = 2 * lanes;
constexpr int64_t panel_depth = 256;

/// Columns of b side by side, padded with zeros, and the part of the product that they are for.
struct Panel {
  std::array<double, panel_depth * panel_columns> values;
  int64_t first_term;
  int64_t terms;
  int64_t first_column;
  int64_t columns;
};

template <int64_t rows>
void add_rows(const MatrixProduct& product, const Panel& panel, int64_t first_row) {
  const Tag tag;
  double* c = product.c + first_row * product.c_row_stride + panel.first_column;
  std::array<double, rows * panel_columns> block{};
  for (int64_t row = 0; row < rows; ++row) {
    std::copy_n(c + row * product.c_row_stride, panel.columns, &block[row * panel_columns]);
  }
  std::array<decltype(hn::Zero(tag)), 2 * rows> sums;
#pragma GCC unroll 10
  for (int64_t i = 0; i < 2 * rows; ++i) sums[i] = hn::LoadU(tag, &block[i * lanes]);
  const double* a = product.a + first_row * product.k + panel.first_term;
  for (int64_t term = 0; term < panel.terms; ++term) {
    const auto left = hn::LoadU(tag, &panel.values[term * panel_columns]);
    const auto right = hn::LoadU(tag, &panel.values[term * panel_columns + lanes]);
#pragma GCC unroll 5
    for (int64_t row = 0; row < rows; ++row) {
      const auto factor = hn::Set(tag, a[row * product.k + term]);
      sums[2 * row] = hn::Add(sums[2 * row], hn::Mul(factor, left));
      sums[2 * row + 1] = hn::Add(sums[2 * row + 1], hn::Mul(factor, right));
    }
  }
#pragma GCC unroll 10
  for (int64_t i = 0; i < 2 * rows; ++i) hn::StoreU(sums[i], tag, &block[i * lanes]);
  for (int64_t row = 0; row < rows; ++row) {
    std::copy_n(&block[row * panel_columns], panel.columns, c + row * product.c_row_stride);
  }
}

void add_panels(const MatrixProduct& product) {
  constexpr int64_t most_rows = 4;
  Panel panel{};
  for (panel.first_term = 0; panel.first_term < product.k; panel.first_term += panel_depth) {
    panel.terms = std::min(panel_depth, product.k - panel.first_term);
    for (panel.first_column = 0; panel.first_column < product.n; panel.first_column += panel_columns) {
      panel.columns = std::min(panel_columns, product.n - panel.first_column);
      for (int64_t term = 0; term < panel.terms; ++term) {
        const double* b = product.b + (panel.first_term + term) * product.b_row_stride + panel.first_column;
        for (int64_t i = 0; i < panel_columns; ++i) {
          panel.values[term * panel_columns + i] = i < panel.columns ? b[i] : 0;
        }
      }
      int64_t row = 0;
      for (; row + most_rows <= product.m; row += most_rows) add_rows<most_rows>(product, panel, row);
      for (; row < product.m; ++row) add_rows<1>(product, panel, row);
    }
  }
}

}  // namespace
}  // namespace tilesim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim {

HWY_EXPORT(add_panels);

void add_product(const MatrixProduct& product) { HWY_DYNAMIC_DISPATCH(add_panels)(product); }

}  // namespace tilesim
#endif
