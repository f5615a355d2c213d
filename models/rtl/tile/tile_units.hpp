#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "isa/numerics/units.hpp"
#include "models/rtl/cosim.hpp"
#include "models/rtl/units/unit_bench.hpp"

namespace tilesim {

/// Runs tilesim's untimed RTL units, each in lockstep with its scalar definition. A unit is Verilated when it
/// is first needed. Work that the RTL does not implement is refused.
class RtlUnits : public ArithmeticUnits {
 public:
  RtlUnits(CosimOptions options, CosimCounts& counts) : options_(std::move(options)), counts_(counts) {}

  void cast(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
            int64_t count, const CastMode& mode) override;
  void multiply(const MacRecord& mac, const DotFormats& formats, std::span<DotCodes> dots) override;

 private:
  UnitBench& dot_bench(const MacRecord& mac, const DotFormats& formats);

  CosimOptions options_;
  CosimCounts& counts_;
  std::optional<RtlUnit> cast_unit_;
  std::unique_ptr<UnitBench> cast_bench_;
  std::map<std::string, std::unique_ptr<UnitBench>> dot_benches_;
};

}  // namespace tilesim
