#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <cstddef>
#include <systemc>

namespace tilesim {

/// A module's way to DRAM. Scattered bytes move through TLM's direct memory interface, and a transaction
/// books the time that they take.
class DramPort {
 public:
  tlm_utils::simple_initiator_socket<DramPort> socket{"dram_socket"};

  std::byte* memory();
  /// For bytes that are asked for `delay` from now. Returns the time from now until the last has arrived.
  /// They may continue a burst that had `before` bytes.
  sc_core::sc_time book(int64_t bytes, const sc_core::sc_time& delay = sc_core::SC_ZERO_TIME,
                        int64_t before = 0);
};

}  // namespace tilesim
