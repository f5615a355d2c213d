#include "workloads/reference/matrix_product.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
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

template <class Real>
class PanelMultiplier {
 public:
  /// `a` and `c` stand in for the product's own, and are laid out as those are.
  PanelMultiplier(const MatrixProduct& product, const Real* a, Real* c) : product_(product), a_(a), c_(c) {}

  /// Multiplies a few rows at a time by a band of panels that stays in cache, so `a` is read once per band.
  void add() const {
    constexpr int64_t most_rows = 5;
    constexpr int64_t band_columns = 128;
    thread_local std::vector<Panel> panels(band_columns / panel_columns);
    for (int64_t k = 0; k < product_.k; k += panel_depth) {
      for (int64_t band = 0; band < product_.n; band += band_columns) {
        const std::span used =
            std::span(panels).first(ceil_div(std::min(band_columns, product_.n - band), panel_columns));
        for (int64_t column = band; Panel & panel : used) {
          pack(k, std::exchange(column, column + panel_columns), panel);
        }
        int64_t row = 0;
        for (; row + most_rows <= product_.m; row += most_rows) {
          for (const Panel& panel : used) add_rows<most_rows>(panel, row);
        }
        for (; row < product_.m; ++row) {
          for (const Panel& panel : used) add_rows<1>(panel, row);
        }
      }
    }
  }

 private:
  using Tag = std::conditional_t<HWY_HAVE_FLOAT64 != 0, hn::ScalableTag<Real>, hn::CappedTag<Real, 1>>;
  static constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(Tag()));
  static constexpr int64_t panel_columns = 2 * lanes;
  static constexpr int64_t panel_depth = 256;

  /// A panel packs adjacent columns of b, padded with zeros, and records which part of b they come from.
  struct Panel {
    std::array<Real, panel_depth * panel_columns> values;
    int64_t first_k;
    int64_t depth;
    int64_t first_column;
    int64_t columns;
  };

  template <int64_t rows>
  void add_rows(const Panel& panel, int64_t first_row) const {
    const Tag tag;
    const int64_t c_stride = product_.c_row_stride;
    const int64_t a_stride = product_.k;
    Real* c = c_ + first_row * c_stride + panel.first_column;
    // The last panel may be narrower than its vectors.
    const bool is_whole = panel.columns == panel_columns;
    std::array<Real, rows * panel_columns> narrow;
    for (int64_t i = 0; !is_whole && i < rows * panel_columns; ++i) {
      narrow[i] = i % panel_columns < panel.columns ? c[i / panel_columns * c_stride + i % panel_columns] : 0;
    }
    Real* block = is_whole ? c : narrow.data();
    const int64_t pitch = is_whole ? c_stride : panel_columns;
    std::array<decltype(hn::Zero(tag)), 2 * rows> sums;
#pragma GCC unroll 10
    for (int64_t i = 0; i < 2 * rows; ++i) sums[i] = hn::LoadU(tag, block + i / 2 * pitch + i % 2 * lanes);
    const Real* a = a_ + first_row * a_stride + panel.first_k;
    for (int64_t k = 0; k < panel.depth; ++k) {
      const auto left = hn::LoadU(tag, &panel.values[k * panel_columns]);
      const auto right = hn::LoadU(tag, &panel.values[k * panel_columns + lanes]);
#pragma GCC unroll 5
      for (int64_t row = 0; row < rows; ++row) {
        const auto a_element = hn::Set(tag, a[row * a_stride + k]);
        sums[2 * row] = hn::Add(sums[2 * row], hn::Mul(a_element, left));
        sums[2 * row + 1] = hn::Add(sums[2 * row + 1], hn::Mul(a_element, right));
      }
    }
#pragma GCC unroll 10
    for (int64_t i = 0; i < 2 * rows; ++i) hn::StoreU(sums[i], tag, block + i / 2 * pitch + i % 2 * lanes);
    for (int64_t row = 0; !is_whole && row < rows; ++row) {
      std::copy_n(&narrow[row * panel_columns], panel.columns, c + row * c_stride);
    }
  }

  void pack(int64_t first_k, int64_t first_column, Panel& panel) const {
    panel.first_k = first_k;
    panel.depth = std::min(panel_depth, product_.k - first_k);
    panel.first_column = first_column;
    panel.columns = std::min(panel_columns, product_.n - first_column);
    for (int64_t k = 0; k < panel.depth; ++k) {
      const double* b =
          product_.b + (first_k + k) * product_.b_row_stride + first_column * product_.b_column_stride;
      for (int64_t i = 0; i < panel_columns; ++i) {
        panel.values[k * panel_columns + i] =
            i < panel.columns ? static_cast<Real>(b[i * product_.b_column_stride]) : 0;
      }
    }
  }

  const MatrixProduct& product_;
  const Real* a_;
  Real* c_;
};

void add_panels(const MatrixProduct& product, Sums sums) {
  if (sums == Sums::float64) return PanelMultiplier(product, product.a, product.c).add();
  const std::vector<float> a(product.a, product.a + product.m * product.k);
  std::vector<float> c(product.m * product.n);
  MatrixProduct dense = product;
  dense.c_row_stride = product.n;
  PanelMultiplier(dense, a.data(), c.data()).add();
  for (int64_t row = 0; row < product.m; ++row) {
    for (int64_t column = 0; column < product.n; ++column) {
      product.c[row * product.c_row_stride + column] += c[row * product.n + column];
    }
  }
}

}  // namespace
}  // namespace tilesim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim {

HWY_EXPORT(add_panels);

void add_product(const MatrixProduct& product, Sums sums) { HWY_DYNAMIC_DISPATCH(add_panels)(product, sums); }

}  // namespace tilesim
#endif
