// This file turns registers that any software may have written into a job that is safe to run.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "isa/array_registers.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// A job's addresses are signed, and a bus has all 64 bits. So the job sees each tensor through a window of
/// its own.
class AddressWindows {
 public:
  /// Gives the tensor at this bus address a window, and returns its address there.
  int64_t add(uint64_t bus_address);
  /// Opens a tensor's window for these bytes. Throws an InputError if the bus has no addresses for them.
  void open(int64_t tensor_address, const ByteRange& bytes);
  /// Returns the bus address of the first byte, or nothing unless one window is open for all.
  std::optional<uint64_t> to_bus(const ByteRange& bytes) const;

 private:
  struct Window {
    uint64_t bus_address;
    ByteRange bytes;
  };
  std::vector<Window> windows_;
};

struct CheckedJob {
  ArrayJob job;
  AddressWindows windows;
};

/// Throws an InputError that says why, unless the architecture's array can run the job.
CheckedJob checked_job(const Architecture& arch, const JobRegisters& registers);

}  // namespace tilesim
