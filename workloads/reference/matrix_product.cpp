#include "workloads/reference/matrix_product.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "support/arithmetic.hpp"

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

/// A panel packs adjacent columns of b, padded with zeros, and records which part of b they come from.
struct Panel {
  std::array<double, panel_depth * panel_columns> values;
  int64_t first_k;
  int64_t depth;
  int64_t first_column;
  int64_t columns;
};

template <int64_t rows>
void add_rows(const MatrixProduct& product, const Panel& panel, int64_t first_row) {
  const Tag tag;
  double* c = product.c + first_row * product.c_row_stride + panel.first_column;
  // The last panel may be narrower than its vectors.
  const bool is_whole = panel.columns == panel_columns;
  std::array<double, rows * panel_columns> narrow;
  for (int64_t i = 0; !is_whole && i < rows * panel_columns; ++i) {
    narrow[i] = i % panel_columns < panel.columns
                    ? c[i / panel_columns * product.c_row_stride + i % panel_columns]
                    : 0;
  }
  double* block = is_whole ? c : narrow.data();
  const int64_t pitch = is_whole ? product.c_row_stride : panel_columns;
  std::array<decltype(hn::Zero(tag)), 2 * rows> sums;
#pragma GCC unroll 10
  for (int64_t i = 0; i < 2 * rows; ++i) sums[i] = hn::LoadU(tag, block + i / 2 * pitch + i % 2 * lanes);
  const double* a = product.a + first_row * product.k + panel.first_k;
  for (int64_t k = 0; k < panel.depth; ++k) {
    const auto left = hn::LoadU(tag, &panel.values[k * panel_columns]);
    const auto right = hn::LoadU(tag, &panel.values[k * panel_columns + lanes]);
#pragma GCC unroll 5
    for (int64_t row = 0; row < rows; ++row) {
      const auto a_element = hn::Set(tag, a[row * product.k + k]);
      sums[2 * row] = hn::Add(sums[2 * row], hn::Mul(a_element, left));
      sums[2 * row + 1] = hn::Add(sums[2 * row + 1], hn::Mul(a_element, right));
    }
  }
#pragma GCC unroll 10
  for (int64_t i = 0; i < 2 * rows; ++i) hn::StoreU(sums[i], tag, block + i / 2 * pitch + i % 2 * lanes);
  for (int64_t row = 0; !is_whole && row < rows; ++row) {
    std::copy_n(&narrow[row * panel_columns], panel.columns, c + row * product.c_row_stride);
  }
}

void pack(const MatrixProduct& product, int64_t first_k, int64_t first_column, Panel& panel) {
  panel.first_k = first_k;
  panel.depth = std::min(panel_depth, product.k - first_k);
  panel.first_column = first_column;
  panel.columns = std::min(panel_columns, product.n - first_column);
  for (int64_t k = 0; k < panel.depth; ++k) {
    const double* b = product.b + (first_k + k) * product.b_row_stride + first_column;
    for (int64_t i = 0; i < panel_columns; ++i) {
      panel.values[k * panel_columns + i] = i < panel.columns ? b[i] : 0;
    }
  }
}

/// Multiplies a few rows at a time by a band of panels that stays in cache, so `a` is read once per band.
void add_panels(const MatrixProduct& product) {
  constexpr int64_t most_rows = 4;
  constexpr int64_t band_columns = 128;
  thread_local std::vector<Panel> panels(band_columns / panel_columns);
  for (int64_t k = 0; k < product.k; k += panel_depth) {
    for (int64_t band = 0; band < product.n; band += band_columns) {
      const std::span used =
          std::span(panels).first(ceil_div(std::min(band_columns, product.n - band), panel_columns));
      for (int64_t column = band; Panel & panel : used) {
        pack(product, k, std::exchange(column, column + panel_columns), panel);
      }
      for (int64_t row = 0; row < product.m;) {
        const bool has_many = row + most_rows <= product.m;
        for (const Panel& panel : used) (has_many ? add_rows<most_rows> : add_rows<1>)(product, panel, row);
        row += has_many ? most_rows : 1;
      }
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
