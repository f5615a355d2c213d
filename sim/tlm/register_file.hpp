#pragma once

#include <cstdint>
#include <optional>

#include "isa/array_registers.hpp"
#include "models/arch/architecture.hpp"
#include "sim/tlm/tilesim_vanilla_registers.h"

namespace tilesim {

/// Holds what software sees of the block. An address is that of a whole register.
class RegisterFile {
 public:
  struct Outcome {
    uint64_t status = TILESIM_VANILLA_IDLE;
    uint64_t cycles = 0;
    uint64_t fault_address = 0;
  };
  enum class Write { done, starts_job, refused, bad_value };

  explicit RegisterFile(const ArrayConfig& array) : array_(&array) {}

  /// Returns nothing if there is no register at the address.
  std::optional<uint64_t> read(uint64_t address) const;
  /// Writes the bits that `mask` selects, to a register that exists.
  Write write(uint64_t address, uint64_t value, uint64_t mask);
  static bool is_job_register(uint64_t address);

  JobRegisters take_job() { return tilesim::take_job(job_); }
  void end_job(const Outcome& outcome);
  bool is_running() const { return outcome_.status == TILESIM_VANILLA_RUNNING; }
  bool interrupts() const { return is_pending_ && is_enabled_; }

 private:
  const ArrayConfig* array_;
  JobRegisters job_ = cleared_registers();
  Outcome outcome_;
  bool is_pending_ = false;
  bool is_enabled_ = true;
};

}  // namespace tilesim
