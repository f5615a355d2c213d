#include "workloads/drivers/tile/hbc/expressions.hpp"

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::int32;

}  // namespace

ExpressionBuilder probability(const HbcAttributes& hbc, const Typed& logits, const Format& type) {
  const Format& wide = *hbc.precision;
  const Format& exponent = type.bits > 32 ? wide : formats::float32;
  ExpressionBuilder f;
  ScalarOperand shifted = f.apply(add, wide, {f.read(logits), number(hbc.logit_shift())});
  if (type.bits < wide.bits) shifted = f.apply(convert, type, {shifted});
  const ScalarOperand odds = f.apply(exp, exponent, {f.apply(multiply, exponent, {shifted, number(-1)})});
  f.apply(divide, wide, {number(1), f.apply(add, wide, {number(1), odds})});
  return f;
}

ExpressionBuilder uniform_bin(const HbcAttributes& hbc, const Typed& probabilities) {
  const Format& wide = *hbc.precision;
  ExpressionBuilder f;
  const ScalarOperand bins_up_to =
      f.apply(ceil, wide, {f.apply(divide, wide, {f.read(probabilities), number(hbc.bin_width())})});
  const ScalarOperand inside = f.apply(clamp, int32, {bins_up_to, number(1), number(real(hbc.num_bins))});
  f.apply(subtract, int32, {inside, number(1)});
  return f;
}

ExpressionBuilder segment_number(const HbcAttributes& hbc, const Typed& values, const Typed& lengths) {
  ExpressionBuilder f;
  // An int64 saturates, and so stays out of range.
  const ScalarOperand value = f.apply(convert, int32, {f.read(values)});
  const ScalarOperand is_known = f.apply(less, int32, {value, number(real(hbc.num_segments))});
  const ScalarOperand is_single = f.apply(equal, int32, {f.read(lengths), number(1)});
  const ScalarOperand segment = f.apply(maximum, int32, {f.apply(add, int32, {value, number(1)}), number(0)});
  f.apply(select, int32, {f.apply(minimum, int32, {is_known, is_single}), segment, number(0)});
  return f;
}

ExpressionBuilder bin_id(const HbcAttributes& hbc, const Typed& segments, const Typed& bins) {
  ExpressionBuilder f;
  const ScalarOperand first = f.apply(multiply, int32, {f.read(segments), number(real(hbc.num_bins))});
  f.apply(add, int32, {first, f.read(bins)});
  return f;
}

ExpressionBuilder prediction(const HbcAttributes& hbc, const Typed& probabilities, const Typed& examples,
                             const Typed& positives) {
  const Format& wide = *hbc.precision;
  ExpressionBuilder f;
  const ScalarOperand p = f.read(probabilities);
  const ScalarOperand count = f.read(examples);
  const ScalarOperand rate = f.apply(divide, wide, {f.read(positives), count});
  const ScalarOperand blend = f.apply(add, wide,
                                      {f.apply(multiply, wide, {rate, number(hbc.table_weight)}),
                                       f.apply(multiply, wide, {p, number(1 - hbc.table_weight)})});
  f.apply(select, wide, {f.apply(less, wide, {number(real(hbc.in_use_after)), count}), blend, p});
  return f;
}

}  // namespace tilesim
