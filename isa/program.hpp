#pragma once

#include <string>
#include <vector>

#include "isa/instructions.hpp"
#include "isa/numerics/tensor.hpp"

namespace tilesim {

/// The host writes such a tensor to DRAM before the run, or reads it from DRAM after the run.
struct DramTensor {
  std::string name;
  TensorType type;
  int64_t address = 0;
  Shape order;  ///< The axes lie in this order, outermost first. An empty order is row-major.
};

/// Sections run one after another, each until all its tiles are done.
struct Section {
  enum class Kind { load, op, store, host };  ///< `host` is an operator that the host runs, on DRAM.

  Kind kind = Kind::op;
  std::string name;  ///< An operator's section has the operator's name.
  std::vector<Instruction> instructions;
  /// A debugger reads the operator's results into row-major arrays with these, in no simulated time.
  /// Their route says whether they read SRAM or DRAM.
  std::vector<Transfer> results;
  std::string file;            ///< A compiled section has no file name.
  bool shares_launch = false;  ///< The host has launched this operator together with the one before it.

  bool is_operator() const { return kind == Kind::op || kind == Kind::host; }

  /// Returns the first instruction of this kind, or null.
  template <class Alternative>
  const Alternative* find() const {
    for (const Instruction& instruction : instructions) {
      if (const auto* found = std::get_if<Alternative>(&instruction.operation)) return found;
    }
    return nullptr;
  }
};

inline constexpr std::array<std::string_view, 4> section_names{"load", "op", "store", "host"};
inline std::string_view name_of(Section::Kind kind) { return section_names.at(static_cast<size_t>(kind)); }

/// In the text form, a MatrixEpilogue is spelled "reduce", and a Reduce is spelled "fold".
inline std::string_view mnemonic(const Operation& operation) {
  constexpr std::array routes{"transfer", "load", "store"};
  constexpr std::array others{"sync",   "",           "wait",   "fill",     "copy",
                              "cast",   "block_cast", "reduce", "map",      "fold",
                              "lookup", "transform",  "matrix", "convolve", "array"};
  static_assert(others.size() == std::variant_size_v<Operation>);
  const auto* transfer = std::get_if<Transfer>(&operation);
  return transfer != nullptr ? routes.at(static_cast<size_t>(transfer->route)) : others.at(operation.index());
}

struct Program {
  std::vector<DramTensor> tensors;
  std::vector<Section> sections;
};

/// Returns the address one past the last byte of any of the tensors.
int64_t dram_bytes_of(const std::vector<DramTensor>& tensors);

/// Returns a text such as "operator 'y', instruction 3 (matrix, p.txt:12)".
std::string describe_instruction(const Section& section, size_t index);

/// Returns a text such as "operator 'y'" or "the load section".
std::string describe_section(const Section& section);

/// Throws a DeviceFault that names the instruction, and the tile unless the section is the host's.
[[noreturn]] void raise_fault(const Section& section, size_t index, int64_t tile, const std::string& cause);

/// Returns the transfers in the exchange that the sync at this index opens. The code must have no loops.
std::vector<const Transfer*> transfers_after(const std::vector<Instruction>& instructions, size_t sync_index);

}  // namespace tilesim
