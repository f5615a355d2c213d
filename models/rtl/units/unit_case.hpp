#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/rtl/units/unit.hpp"

namespace tilesim {

/// A test case is the casts of the values in `a`, or one dot product.
struct UnitCase {
  const Format* format = nullptr;
  const Format* weight_format = nullptr;  ///< Both `weight_format` and `partials` are null for a cast.
  const Format* partials = nullptr;
  const Format* result_format = nullptr;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  int32_t log2_scale = 0;
  bool checked = true;
  std::vector<uint32_t> a;
  std::vector<uint32_t> b;
  uint32_t c = 0;
  /// An operand in a scaled format has its elements above, and the code of each block's scale here.
  std::vector<uint32_t> a_scales;
  std::vector<uint32_t> b_scales;

  bool is_cast() const { return weight_format == nullptr; }
};

/// Returns the lanes whose operands are not all zeros.
std::vector<size_t> lanes_in_use(const UnitCase& task);

struct Answer {
  std::vector<uint32_t> codes;
  std::vector<uint32_t> scales;  ///< Only a cast to a scaled format has these.
  uint32_t flags = 0;            ///< The bits are those of ExceptionFlags.
  bool fault = false;
  /// If the bits above a code were wrong, this is all that its port carried.
  std::optional<uint64_t> badly_padded;

  bool operator==(const Answer&) const = default;
};

/// Returns how many blocks, and so scales, `depth` elements of the format have.
int64_t scale_count(const Format& format, int64_t depth);

/// A port has this many lanes of this width, which is enough for each of its formats.
struct LaneShape {
  int64_t count = 0;
  int bits = 0;
};

LaneShape code_lanes(const FormatSetting& formats, int64_t count);
LaneShape scale_lanes(const FormatSetting& formats, int64_t depth);

/// Returns what the element in this lane is multiplied by, which is 1 without scales.
float scale_in_lane(const Format& format, std::span<const uint32_t> scales, size_t lane);

/// Returns the unit's record for the case's formats, with the case's modes.
MacRecord record_for(const RtlUnit& unit, const UnitCase& task);
/// Returns the code of a dot product, whose weight block has `depth` products.
uint32_t dot_result(const MacRecord& mac, const UnitCase& task, int64_t depth,
                    ExceptionFlags* flags = nullptr);
/// Computes the right answer from the scalar definitions.
Answer expected_answer(const RtlUnit& unit, const UnitCase& task);

/// All NaNs count as the same.
bool is_same_code(const Format& format, uint64_t a, uint64_t b);

}  // namespace tilesim
