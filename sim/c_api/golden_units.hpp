// This file puts the scalar definitions of casts and dot products behind checks, for callers that have codes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/numerics/units.hpp"
#include "support/yaml.hpp"

namespace tilesim {

struct FlaggedCode {
  uint64_t code = 0;
  uint32_t flags = 0;
};

/// The constructors may define formats, so only one may run at a time. Nothing changes a unit after that.
class GoldenCast {
 public:
  explicit GoldenCast(const Yaml& description);

  FlaggedCode cast(uint64_t code, int log2_scale, int64_t index, bool wants_flags) const;
  std::vector<uint64_t> cast_row(std::span<const uint64_t> codes, int log2_scale, int64_t index) const;

 private:
  CastMode mode_for(int log2_scale, int64_t index) const;

  const Format* from_;
  const Format* to_;
  CastMode mode_;
  Tininess tininess_;
};

class GoldenDot {
 public:
  explicit GoldenDot(const Yaml& description);

  FlaggedCode dot(std::span<const uint64_t> a, std::span<const uint64_t> b, uint64_t c, int log2_scale,
                  bool wants_flags) const;

 private:
  void check_formats() const;

  const Format* inputs_;
  const Format* weights_;
  const Format* addend_;
  DotFormats elements_{};
  MacRecord mac_;
  Tininess tininess_;
};

}  // namespace tilesim
