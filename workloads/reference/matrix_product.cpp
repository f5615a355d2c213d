#include "workloads/reference/matrix_product.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workloads/reference/matrix_product.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Packs a slice of b into panels that are a few vectors wide, and multiplies a few rows of a by each panel.
template <class Real>
class BlockMultiplier {
 public:
  BlockMultiplier(const ProductShape& shape, const MatrixProduct& product, const MatrixBlock& block)
      : shape_(shape), product_(product), block_(block), width_(round_up(block.columns, lanes)) {
    thread_local const auto space =
        hwy::AllocateAligned<Real>((slice_depth + most_block_rows + group_rows) * most_block_columns);
    panels_ = space.get();
    sums_ = panels_ + slice_depth * width_;
  }

  void run() {
    for (first_k_ = 0; first_k_ < shape_.k; first_k_ += slice_depth) {
      depth_ = std::min(slice_depth, shape_.k - first_k_);
      pack_panels();
      int64_t row = 0;
      for (; row + group_rows / 2 <= block_.rows; row += group_rows) multiply_rows<group_rows>(row);
      for (; row < block_.rows; ++row) multiply_rows<1>(row);
    }
  }

 private:
  using Tag = std::conditional_t<HWY_HAVE_FLOAT64 != 0, hn::ScalableTag<Real>, hn::CappedTag<Real, 1>>;
  static constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(Tag()));
  // The sums, a row of the panel and two more vectors must fit into AVX-512's 32 registers, or into 16.
  static constexpr int64_t panel_vectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
  static constexpr int64_t group_rows = HWY_TARGET == HWY_AVX3 ? 6 : 5;
  static constexpr int64_t panel_columns = panel_vectors * lanes;
  static constexpr int64_t slice_depth = 256;

  /// Each panel is [depth, its own width]. Only the last may be narrower, and has zeros up to a whole vector.
  void pack_panels() {
    // A transposed b is read a whole cache line at a time.
    constexpr int64_t rows_at_once = 8;
    std::array<double, rows_at_once * most_block_columns> buffer;
    for (int64_t k = 0; k < depth_; k += rows_at_once) {
      const int64_t count = std::min(rows_at_once, depth_ - k);
      const MatrixRows rows =
          product_.b({first_k_ + k, count, block_.first_column, block_.columns}, buffer.data());
      for (int64_t row = 0; row < count; ++row) pack_row(k + row, rows.first + row * rows.stride);
    }
  }

  void pack_row(int64_t k, const double* row) {
    for (int64_t first = 0; first < width_; first += panel_columns) {
      const int64_t width = std::min(panel_columns, width_ - first);
      Real* to = panels_ + first * depth_ + k * width;
      if (first + panel_columns <= block_.columns) {
        std::copy_n(row + first, panel_columns, to);
      } else {
        std::fill(std::copy(row + first, row + block_.columns, to), to + width, 0);
      }
    }
  }

  /// Another thread has often made a, and its slices are too short for the hardware's prefetcher.
  void prefetch_rows(int64_t first_row, int64_t end_row) const {
    constexpr int64_t line_elements = 8;
    for (int64_t row = first_row; row < end_row; ++row) {
      const double* slice = product_.a + (block_.first_row + row) * shape_.k + first_k_;
      for (int64_t k = 0; k < depth_; k += line_elements) hwy::Prefetch(slice + k);
    }
  }

  template <int64_t rows>
  void multiply_rows(int64_t first_row) const {
    const int64_t real_rows = std::min(rows, block_.rows - first_row);
    std::array<Real, rows * slice_depth> a;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t own = block_.first_row + first_row + std::min(row, real_rows - 1);
      std::copy_n(product_.a + own * shape_.k + first_k_, depth_, &a[row * slice_depth]);
    }
    prefetch_rows(first_row + rows, std::min(first_row + 2 * rows, block_.rows));
    Real* sums = sums_ + first_row * width_;
    multiply_from<rows, panel_vectors>(a.data(), 0, sums);
    for (int64_t row = 0; first_k_ + depth_ == shape_.k && row < real_rows; ++row) {
      std::copy_n(sums + row * width_, block_.columns,
                  product_.c + (block_.first_row + first_row + row) * shape_.n + block_.first_column);
    }
  }

  template <int64_t rows, int64_t vectors>
  void multiply_from(const Real* a, int64_t column, Real* sums) const {
    for (; column + vectors * lanes <= width_; column += vectors * lanes) {
      multiply_panel<rows, vectors>(a, panels_ + column * depth_, sums + column);
    }
    if constexpr (vectors > 1) multiply_from<rows, vectors - 1>(a, column, sums);
  }

  template <int64_t rows, int64_t vectors>
  HWY_NOINLINE void multiply_panel(const Real* a, const Real* panel, Real* c) const {
    const Tag tag;
    const auto place_of = [&, width = width_](int64_t i) {
      return c + i / vectors * width + i % vectors * lanes;
    };
    std::array<decltype(hn::Zero(tag)), rows * vectors> sums;
#pragma GCC unroll 24
    for (int64_t i = 0; i < rows * vectors; ++i) {
      sums[i] = first_k_ > 0 ? hn::Load(tag, place_of(i)) : hn::Zero(tag);
    }
    const Real* const end = a + depth_;
    do {
#pragma GCC unroll 24
      for (int64_t i = 0; i < rows * vectors; ++i) {
        const auto b = hn::Load(tag, panel + i % vectors * lanes);
        sums[i] = hn::Add(sums[i], hn::Mul(hn::Set(tag, a[i / vectors * slice_depth]), b));
      }
      panel += vectors * lanes;
    } while (++a < end);
#pragma GCC unroll 24
    for (int64_t i = 0; i < rows * vectors; ++i) hn::Store(sums[i], tag, place_of(i));
  }

  const ProductShape& shape_;
  const MatrixProduct& product_;
  MatrixBlock block_;
  int64_t width_;
  int64_t first_k_ = 0;
  int64_t depth_ = 0;
  Real* panels_;
  Real* sums_;
};

void multiply_block(const ProductShape& shape, const MatrixProduct& product, const MatrixBlock& block,
                    Sums sums) {
  if (sums == Sums::float64) return BlockMultiplier<double>(shape, product, block).run();
  BlockMultiplier<float>(shape, product, block).run();
}

}  // namespace
}  // namespace tilesim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim {

HWY_EXPORT(multiply_block);

BlockReader strided_matrix(const double* matrix, int64_t row_stride, int64_t column_stride) {
  return [=](const MatrixBlock block, double* buffer) -> MatrixRows {
    const double* first = matrix + block.first_row * row_stride + block.first_column * column_stride;
    if (column_stride == 1) return {first, row_stride};
    for (int64_t column = 0; column < block.columns; ++column) {
      for (int64_t row = 0; row < block.rows; ++row) {
        buffer[row * block.columns + column] = first[row * row_stride + column * column_stride];
      }
    }
    return {buffer, block.columns};
  };
}

void multiply_all(const ProductShape& shape, std::span<const MatrixProduct> products, Sums sums) {
  if (shape.m == 0 || shape.n == 0 || products.empty()) return;
  constexpr int64_t widest_vector = 16;
  const int64_t columns = round_up(ceil_div(shape.n, ceil_div(shape.n, most_block_columns)), widest_vector);
  const int64_t bands = ceil_div(shape.n, columns);
  // Each part of the rows packs b again, so there are only as many as the cache and the threads need.
  const int64_t rows =
      ceil_div(shape.m, std::max(ceil_div(shape.m, most_block_rows),
                                 ceil_div(host_thread_count(), bands * std::ssize(products))));
  const int64_t parts = ceil_div(shape.m, rows);
  parallel_for(std::ssize(products) * bands * parts, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t row = task % parts * rows;
      const int64_t column = task / parts % bands * columns;
      HWY_DYNAMIC_DISPATCH(multiply_block)
      (shape, products[task / parts / bands],
       {row, std::min(rows, shape.m - row), column, std::min(columns, shape.n - column)}, sums);
    }
  });
}

}  // namespace tilesim
#endif
