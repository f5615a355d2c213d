#include "support/arithmetic.hpp"
#include "workloads/ops/hbc/hbc.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::int32;

}  // namespace

Expression probability(const HbcSettings& hbc, const Format& type) {
  const Format& wide = *hbc.precision;
  const Format& exponent = type.bits > 32 ? wide : formats::float32;
  Expression e;
  ScalarOperand shifted = e.apply(add, wide, {e.read(0), hbc.logit_shift()});
  if (type.bits < wide.bits) shifted = e.apply(convert, type, {shifted});
  const ScalarOperand odds = e.apply(exp, exponent, {e.apply(multiply, exponent, {shifted, -1})});
  e.apply(divide, wide, {1, e.apply(add, wide, {1, odds})});
  return e;
}

Expression bins_up_to(const HbcSettings& hbc) {
  Expression e;
  e.apply(ceil, *hbc.precision, {e.apply(divide, *hbc.precision, {e.read(0), hbc.bin_width()})});
  return e;
}

Expression uniform_bin(const HbcSettings& hbc) {
  Expression e = bins_up_to(hbc);
  const ScalarOperand inside =
      e.apply(clamp, int32, {{ScalarOperand::Kind::op, e.ops.size() - 1}, 1, hbc.num_bins});
  e.apply(subtract, int32, {inside, 1});
  return e;
}

Expression segment_number(const HbcSettings& hbc) {
  Expression e;
  // Converting an int64 saturates, so a value that is out of range stays out of range.
  const ScalarOperand value = e.apply(convert, int32, {e.read(0)});
  const ScalarOperand is_known = e.apply(less, int32, {value, hbc.num_segments});
  const ScalarOperand is_single = e.apply(equal, int32, {e.read(1), 1});
  const ScalarOperand segment = e.apply(maximum, int32, {e.apply(add, int32, {value, 1}), 0});
  e.apply(select, int32, {e.apply(minimum, int32, {is_known, is_single}), segment, 0});
  return e;
}

Expression bin_id(const HbcSettings& hbc) {
  Expression e;
  const ScalarOperand first = e.apply(multiply, int32, {e.read(0), hbc.num_bins});
  e.apply(add, int32, {first, e.read(1)});
  return e;
}

Expression prediction(const HbcSettings& hbc) {
  const Format& wide = *hbc.precision;
  Expression e;
  const ScalarOperand p = e.read(0);
  const ScalarOperand count = e.read(1);
  const ScalarOperand rate = e.apply(divide, wide, {e.read(2), count});
  const ScalarOperand blend = e.apply(add, wide,
                                      {e.apply(multiply, wide, {rate, hbc.table_weight}),
                                       e.apply(multiply, wide, {p, 1 - hbc.table_weight})});
  e.apply(select, wide, {e.apply(less, wide, {real(hbc.in_use_after), count}), blend, p});
  return e;
}

}  // namespace tilesim
