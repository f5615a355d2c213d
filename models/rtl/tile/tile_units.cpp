#include "models/rtl/tile/tile_units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "isa/io/mac_file.hpp"
#include "isa/numerics/convert.hpp"
#include "models/rtl/units/own_units.hpp"

namespace tilesim {

void RtlUnits::cast(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
                    int64_t count, const CastMode& mode) {
  constexpr int64_t cases_at_once = 4096;
  const RtlUnit& unit = cast_unit_ ? *cast_unit_ : cast_unit_.emplace(own_cast_unit(options_.sources));
  require_format(unit, unit.format, from);
  require_format(unit, unit.result_format, to);
  if (!unit.rounding.has(mode.rounding)) {
    throw InputError(fmt::format("the RTL cast_unit does not implement {} rounding", name_of(mode.rounding)));
  }
  if (!cast_bench_) cast_bench_ = std::make_unique<UnitBench>(unit, options_);
  // The unit cannot clamp. It saturates instead, and the model supplies the results for infinite inputs.
  const bool clamps = mode.overflow == Overflow::clamp;
  for (int64_t done = 0; done < count; done += cases_at_once) {
    std::vector<UnitCase> cases(std::min(cases_at_once, count - done),
                                {&from, nullptr, nullptr, &to, mode.rounding,
                                 clamps ? Overflow::saturate : mode.overflow, mode.log2_scale});
    for (UnitCase& task : cases) {
      task.a = {static_cast<uint32_t>(load_code(from, std::exchange(source, source + from.bytes())))};
    }
    const std::vector<Answer> answers = cast_bench_->run(cases);
    for (size_t i = 0; i < cases.size(); ++i) {
      const double value = decode(from, cases[i].a.front());
      store_code(to, clamps && std::isinf(value) ? encode(to, value, mode) : answers[i].codes.front(),
                 std::exchange(destination, destination + to.bytes()));
    }
    counts_.compared += std::ssize(cases);
  }
}

UnitBench& RtlUnits::dot_bench(const MacRecord& mac, const DotFormats& formats) {
  std::unique_ptr<UnitBench>& bench =
      dot_benches_[fmt::format("{} {} {}", to_yaml({"", {mac}}), formats.inputs->bits, formats.block_depth)];
  const auto require_formats = [&](const RtlUnit& unit) -> const RtlUnit& {
    require_format(unit, unit.format, *formats.inputs);
    require_format(unit, unit.format, *formats.weights);
    require_format(unit, unit.partials, *formats.partials);
    return unit;
  };
  if (!bench) {
    bench = std::make_unique<UnitBench>(
        require_formats(own_dot_unit(options_.sources, mac, *formats.inputs, formats.block_depth)), options_);
  }
  require_formats(bench->unit());
  return *bench;
}

/// Each dot product passes through the unit as often as its length requires. The unit's result from one pass
/// is the `c` of the next.
void RtlUnits::multiply(const MacRecord& mac, const DotFormats& formats, std::span<DotCodes> dots) {
  if (dots.empty()) return;
  UnitBench& bench = dot_bench(mac, formats);
  const int64_t length = std::ssize(dots.front().inputs);
  // Such a chain is rounded to the partials' format only at its end.
  const bool is_wide_chain = mac.is_chained() && !mac.sum_format;
  std::vector<UnitCase> cases;
  for (const DotCodes& dot : dots) {
    cases.push_back({.format = formats.inputs,
                     .weight_format = formats.weights,
                     .partials = formats.partials,
                     .result_format = formats.partials,
                     .rounding = mac.rounding,
                     .log2_scale = dot.log2_scale,
                     .c = dot.partial});
  }
  for (int64_t begin = 0, end = 0; begin < length; begin = end) {
    end = std::min(begin + bench.unit().depth, length);
    for (size_t i = 0; i < dots.size(); ++i) {
      cases[i].a.assign(dots[i].inputs.begin() + begin, dots[i].inputs.begin() + end);
      cases[i].b.assign(dots[i].weights.begin() + begin, dots[i].weights.begin() + end);
      cases[i].partials = std::exchange(cases[i].result_format,
                                        is_wide_chain && end < length ? &formats::float32 : formats.partials);
    }
    const std::vector<Answer> answers = bench.run(cases);
    for (size_t i = 0; i < dots.size(); ++i) cases[i].c = answers[i].codes.front();
  }
  for (size_t i = 0; i < dots.size(); ++i) {
    ensure(is_same_code(*formats.partials, cases[i].c, accumulate(mac, formats, dots[i])),
           "the passes add up to the whole dot product");
    dots[i].partial = cases[i].c;
  }
  counts_.compared += std::ssize(dots);
}

}  // namespace tilesim
