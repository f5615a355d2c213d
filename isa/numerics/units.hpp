#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "isa/numerics/mac.hpp"

namespace tilesim {

/// Holds the operands of one dot product as codes.
struct DotCodes {
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> weights;
  uint32_t partial = 0;
  int log2_scale = 0;
  /// With block scales, there is an entry for each run of `run` products. The codes are those of the
  /// elements.
  std::vector<BlockScales> scales;
  int64_t run = 0;
};

/// Returns how many consecutive products of two such operands have the same scales, or 0 if all have.
int64_t run_at_one_scale(const Format& inputs, const Format& weights, int64_t block_depth);

/// Applies the scalar definitions in mac.hpp to codes, and returns the code of the new partial. Integer
/// operands have at most 16 bits. Integer partials wrap, unless the record saturates. `dot.partial` is in the
/// format `addend`, if that is given.
uint32_t accumulate(const MacRecord& mac, const DotFormats& formats, const DotCodes& dot,
                    ExceptionFlags* flags = nullptr, const Format* addend = nullptr);

/// Does casts and dot products as the model defines them. RTL cosimulation overrides both.
class ArithmeticUnits {
 public:
  virtual ~ArithmeticUnits() = default;

  /// Does the same as convert().
  virtual void cast(const Format& from, const std::byte* source, const Format& to, std::byte* destination,
                    int64_t count, const CastMode& mode);

  /// Replaces the partial of each dot product with its result. All the dot products must be equally long.
  virtual void multiply(const MacRecord& mac, const DotFormats& formats, std::span<DotCodes> dots);
};

/// Reports that the RTL behaved differently from the model.
class Mismatch : public Error {
 public:
  explicit Mismatch(const std::string& message) : Error(ExitStatus::comparison_failed, message) {}
};

}  // namespace tilesim
