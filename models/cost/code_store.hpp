#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

/// Counts the SRAM that the operators' code takes on each tile. Sections share one copy of their code if they
/// differ only in its arguments: addresses, log2 scales, and the first of the tiles that a transfer reads.
class CodeStore {
 public:
  explicit CodeStore(int64_t tile_count) : bytes_(tile_count) {}

  /// `section_bytes` is what the code would take on each tile if it were alone.
  void add(const std::vector<Instruction>& code, const std::vector<int64_t>& section_bytes);

  const std::vector<int64_t>& bytes() const { return bytes_; }
  int64_t most_bytes() const;

 private:
  struct Routine {
    std::vector<Instruction> code;
    std::vector<int64_t> bytes;
  };

  std::unordered_multimap<uint64_t, Routine> routines_by_hash_;
  std::vector<int64_t> bytes_;
};

}  // namespace tilesim
