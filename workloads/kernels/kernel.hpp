// A kernel is one operator's instructions over symbolic buffers. Equivalent operators share one kernel.
#pragma once

#include <string>
#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

struct NamedBytes {
  std::string name;
  int64_t bytes = 0;

  bool operator<(const NamedBytes& other) const { return bytes < other.bytes; }
};

struct Kernel {
  std::vector<Instruction> code;
  std::vector<NamedBytes> scratch;
  std::vector<int64_t> scratch_offsets;  ///< Buffers that are not in use together may overlap.
  int64_t scratch_bytes = 0;
  NamedBytes largest_buffer;
  /// The code starts with this many loads by DMA, which an earlier operator may start in its place.
  size_t leading_loads = 0;
  int64_t landing_bytes = 0;  ///< The scratch starts with their buffers, which nothing overlaps.
};

inline Address operand_address(size_t index) {
  return {0, {Symbol::Kind::operand, static_cast<uint32_t>(index)}};
}
inline Address result_address(size_t index = 0) {
  return {0, {Symbol::Kind::result, static_cast<uint32_t>(index)}};
}

struct KernelArguments {
  std::vector<Address> operands;
  std::vector<Address> results;
  std::vector<Address> scratch;
  /// The pair is the operator's log2 scale and its fused cast's. If it is absent, the scales stay symbolic.
  std::optional<std::pair<int64_t, int64_t>> log2_scales;
  /// An operand that only transfers read may start on a later tile than its layout says. None stand for
  /// zeros.
  std::vector<int64_t> first_tiles;
};

/// Returns the addresses of the kernel's scratch buffers, if they lie together from `address` on.
std::vector<Address> scratch_at(const Kernel& kernel, const Address& address);

bool uses(const Instruction& instruction, const Symbol& buffer);

/// Returns whether only transfers read the operand, so that it may lie on any tiles.
bool is_only_sent(const Kernel& kernel, size_t operand);

/// Returns a kernel's code with the transfers from each operand moved on by that many tiles.
std::vector<Instruction> with_first_tiles(std::vector<Instruction> code,
                                          const std::vector<int64_t>& first_tiles);

/// Appends the kernel's instructions, replacing its symbols with the arguments. The arguments may themselves
/// be symbols of another kernel.
void bind_kernel(const Kernel& kernel, const KernelArguments& arguments, std::vector<Instruction>& code);

/// Returns a line for each scratch buffer and each instruction, for a person to read.
std::string to_text(const Kernel& kernel);

}  // namespace tilesim
