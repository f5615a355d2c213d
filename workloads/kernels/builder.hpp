// For drivers of vector programs.
#pragma once

#include <string>
#include <vector>

#include "isa/instructions.hpp"
#include "workloads/kernels/layout.hpp"

namespace tilesim {

/// Elements side by side from this address on, as an operand with one axis.
Typed row_at(int64_t address, const Format& format);
/// One element, wherever such an operand is read.
Typed scalar_at(int64_t address, const Format& format);

struct NamedBytes {
  std::string name;
  int64_t bytes = 0;

  bool operator<(const NamedBytes& other) const { return bytes < other.bytes; }
};

/// Collects an operator's instructions, and hands out its scratch as a stack.
class CodeBuilder {
 public:
  /// Without tiles the code is for the host, where a transfer is a copy.
  CodeBuilder(int64_t tile_count, int64_t scratch_address)
      : tile_count_(tile_count), bottom_(scratch_address), top_(scratch_address) {}

  /// Returns the buffer as a row.
  Typed take(const std::string& name, int64_t elements, const Format& format);
  int64_t mark() const { return top_; }
  /// Frees the buffers that were taken since the mark.
  void release(int64_t mark) { top_ = mark; }

  void run(Operation operation, const TileSet& tiles = {}) {
    code_.push_back({std::move(operation), tile_count_ > 0 ? tiles : TileSet()});
  }
  /// Transfers that follow each other directly share one sync of all tiles.
  void send(Transfer transfer);
  void send(TransferDescriptor descriptor) { send(Transfer{.descriptor = std::move(descriptor)}); }
  /// Brings the elements that `wanted` asks for into a new buffer, unless they lie so already.
  Typed fetch(const std::string& name, const Format& format, const Layout& held, int64_t address,
              const Layout& wanted);

  const std::vector<Instruction>& code() const { return code_; }
  int64_t scratch_bytes() const { return scratch_bytes_; }
  const NamedBytes& largest_buffer() const { return largest_; }

 private:
  int64_t tile_count_;
  int64_t bottom_;
  int64_t top_;
  int64_t scratch_bytes_ = 0;
  NamedBytes largest_;
  std::vector<Instruction> code_;
};

inline ScalarOperand number(double value) { return {.number = value}; }

/// Writes a map as an expression.
class ExpressionBuilder {
 public:
  ScalarOperand read(const Typed& source);
  ScalarOperand apply(Function function, const Format& format, std::vector<ScalarOperand> arguments);
  /// Stores what was applied last.
  Map into(const Typed& destination, const Shape& shape) const;

 private:
  Map map_;
};

}  // namespace tilesim
