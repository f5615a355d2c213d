#pragma once

#include <systemc>
#include <tlm>

#include "isa/transfer.hpp"

namespace tilesim {

/// This extension lets a read or write be strided, like a DMA descriptor, so that millions of runs take one
/// transaction. The payload's data pointer may be null: the transaction then takes time but moves no data.
struct DramBurst : tlm::tlm_extension<DramBurst> {
  /// The descriptor, if any, says which bytes move. The payload then holds the lowest address, and its data
  /// pointer points to tile 0's memory.
  const TransferDescriptor* descriptor = nullptr;
  int64_t tile_bytes = 0;
  /// The transaction occupies DRAM for this many bytes, which may exceed what a payload's length can hold.
  int64_t bus_bytes = 0;
  /// Consecutive transactions form a burst, whose time is rounded up only once.
  int64_t bytes_before = 0;

  tlm::tlm_extension_base* clone() const override { return new DramBurst(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = dynamic_cast<const DramBurst&>(other);
  }
};

}  // namespace tilesim
