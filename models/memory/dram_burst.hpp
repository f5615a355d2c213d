#pragma once

#include <systemc>
#include <tlm>

#include "isa/transfer.hpp"

namespace tilesim {

/// A read or a write with this extension may be strided, as a DMA descriptor is, so that millions of runs
/// take one transaction. Its data pointer may also be null: then it only takes its time.
struct DramBurst : tlm::tlm_extension<DramBurst> {
  /// If there is one, it says which bytes move. The payload has the lowest address, and points to tile 0's
  /// memory.
  const TransferDescriptor* descriptor = nullptr;
  int64_t tile_bytes = 0;
  int64_t bus_bytes =
      0;  ///< It holds DRAM for this many bytes, which may exceed what a payload's length can say.
  /// Transactions that follow each other make a burst, whose time is rounded up once.
  int64_t bytes_before = 0;

  tlm::tlm_extension_base* clone() const override { return new DramBurst(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = dynamic_cast<const DramBurst&>(other);
  }
};

}  // namespace tilesim
