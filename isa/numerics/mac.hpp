// This file defines how a matrix unit adds up its products.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/numerics/flags.hpp"

namespace tilesim {

/// A stage of a MAC unit rounds to the format that is named here, or else to that of the partials.
struct StageFormat {
  const Format* named = nullptr;

  const Format& beside(const Format& partials) const { return named != nullptr ? *named : partials; }
};

/// A MAC unit takes `terms` products at a time, together with the running sum. It truncates each of them
/// `alignment_bits` below the largest exponent among them, adds them exactly, and rounds the total to give
/// the new running sum. The defaults describe float32 fused multiply-adds.
struct MacRecord {
  static constexpr int64_t all_terms = std::numeric_limits<int64_t>::max();
  static constexpr int64_t never = 0;
  static constexpr int64_t each_block = -1;

  int64_t terms = 1;
  std::optional<int> alignment_bits;  ///< If this is empty, nothing is truncated.
  int fraction_bits = 23;             ///< The running sum has these and float32's range, or `sum_format`.
  Rounding rounding = Rounding::nearest_even;
  /// After this many products the running sum is added to the partial, and restarts from zero. With `never`,
  /// the running sum starts from the partial instead.
  int64_t promotion_interval = each_block;
  std::optional<int> operand_bits;  ///< If set, the record applies only to operands of this width.
  std::optional<StageFormat> sum_format;
  std::optional<StageFormat> product_format;  ///< If this is empty, products are exact.
  /// If set, a group's products are first added in pairs, level by level, and each sum is rounded to this.
  std::optional<StageFormat> tree_format;
  Overflow overflow = Overflow::nonfinite;
  bool has_signed_zeros = false;  ///< If false, terms that add up to zero give +0.
  bool scales_products = false;   ///< If true, a chained unit puts block scales into its products.

  Format running_sum(const Format& partials) const {
    return sum_format ? sum_format->beside(partials)
                      : Format{"sum", 9 + fraction_bits, fraction_bits, 127, Specials::ieee};
  }
  bool is_chained() const { return promotion_interval == never; }
  bool rounds_before_summing() const { return product_format || tree_format; }
  /// Returns whether the unit needs no more than the five keys that describe a tensor core.
  bool is_basic() const {
    return !sum_format && !rounds_before_summing() && overflow == Overflow::nonfinite && !has_signed_zeros &&
           !scales_products;
  }
  bool is_fused_multiply_add() const {
    return is_basic() && terms == 1 && !alignment_bits && fraction_bits == 23 &&
           rounding == Rounding::nearest_even;
  }
  /// Returns how many products the running sum takes before it restarts.
  int64_t run_length(int64_t block_depth) const {
    if (is_chained()) return all_terms;
    return promotion_interval == each_block ? block_depth : promotion_interval;
  }
};

struct MacUnit {
  std::string preset;  ///< The name is empty unless the unit is an unchanged preset.
  std::vector<MacRecord> records;

  /// Returns the first record that applies to the wider of the two formats, or null if there is none.
  const MacRecord* find_record(const Format& inputs, const Format& weights) const;
  /// Works like find_record(), but falls back to the default record.
  MacRecord record_for(const Format& inputs, const Format& weights) const;
};

/// Holds what the dot products of one instruction have in common.
struct DotFormats {
  const Format* inputs;
  const Format* weights;
  const Format* partials;  ///< They are floats of at most 32 bits, or integers for integers without scales.
  int64_t block_depth;
  bool are_integers() const { return !inputs->is_float() && !weights->is_float(); }
};

/// Subnormal operands count as having this exponent. Integers, and scaled codes that stand alone, count as
/// normalised.
inline int lowest_operand_exponent(const Format& format) {
  return format.is_scaled() || !format.is_float() ? formats::float32.lowest_normal_exponent()
                                                  : format.lowest_normal_exponent();
}

/// This scalar definition returns partial + 2^log2_scale * (inputs . weights), in the partials' format. Every
/// step raises its `flags`, if those are given.
float accumulate(const MacRecord& mac, const DotFormats& formats, float partial,
                 std::span<const float> inputs, std::span<const float> weights, int log2_scale,
                 ExceptionFlags* flags = nullptr);

struct BlockScales {
  float inputs = 1;
  float weights = 1;
};

/// Does the same for products that share their scales, which multiply each sum as it is promoted. Even a
/// chained unit promotes at their end, unless it scales its products. Integers are summed in int32 first.
float accumulate_scaled(const MacRecord& mac, const DotFormats& formats, float partial,
                        std::span<const float> inputs, std::span<const float> weights, BlockScales scales,
                        ExceptionFlags* flags = nullptr);

}  // namespace tilesim
