// This file multiplies operands whose packs have been opened, for the tiles and the array alike.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "isa/encoding.hpp"
#include "isa/numerics/mac.hpp"
#include "isa/numerics/units.hpp"

namespace tilesim {

/// Holds one side of a product [rows, depth] x [channels, depth], with each row in the order of summation.
struct OpenedOperand {
  int64_t rows = 0;
  std::vector<float> values;
  std::vector<float> scales;  ///< The shape is [runs, rows]. An operand without scales on promotion has none.
};

/// Decodes the channels of one position, or of one output channel's tap, as the matrix unit gets them.
class RowOpener {
 public:
  RowOpener(const Format& unit_format, const Encoding& encoding, int64_t zero_point = 0);

  bool keeps_scales() const { return is_promoted_with_scales(unit_format_, encoding_); }
  /// Opens `count` channels from `first` on. The codes are contiguous and start a byte, as do the entries of
  /// each table, from the block of that channel on, at these strides.
  void open(const std::byte* codes, const PerTable<const std::byte*>& tables,
            const PerTable<int64_t>& strides, int64_t first, std::span<float> values);
  /// Returns the scale of a channel in the row that was opened last.
  float scale_at(int64_t channel) const {
    return entries_[Table::scales][encoding_.block_at(channel) - first_block_];
  }

 private:
  void read_table(Table table, const std::byte* entries, int64_t stride, int64_t count);

  const Format& unit_format_;
  const Encoding& encoding_;
  const Format& element_;
  float zero_point_;
  bool rounds_;
  int64_t first_block_ = 0;
  std::vector<std::byte> codes_;
  PerTable<std::vector<float>> entries_;
};

struct OpenedProduct {
  DotFormats formats;
  int64_t depth;
  int64_t run;  ///< So many consecutive terms have the same scales.
  const OpenedOperand& inputs;
  const OpenedOperand& weights;
  std::span<const int> log2_scales;  ///< Each channel has one.
};

/// Adds the products to `partials`, which are row-major codes of [rows, channels]. The result is that of
/// accumulate(), or with scales that of accumulate_scaled() for each run. If `units` are given, they compute.
void multiply_opened(const MacRecord& mac, const OpenedProduct& product, std::byte* partials,
                     ArithmeticUnits* units = nullptr);

}  // namespace tilesim
