#pragma once

#include <array>
#include <functional>
#include <map>
#include <systemc>
#include <tlm>
#include <vector>

#include "models/memory/clock.hpp"
#include "models/vanilla/memory_bus.hpp"
#include "sim/tlm/checked_job.hpp"
#include "sim/tlm/tilesim_vanilla_tlm.hpp"

namespace tilesim {

inline constexpr const char* tlm_report_type = "/tilesim/vanilla";

/// Sends the DMA's bursts to another platform's memory in TLM's base protocol: each contiguous run through
/// the direct memory interface where that is granted, and otherwise as a blocking transaction.
class PlatformBus : public MemoryBus {
 public:
  struct Fault {
    uint64_t address = 0;
    std::string message;
  };
  /// The socket is bound only after the bus is built.
  using Target = std::function<tlm::tlm_fw_transport_if<>&()>;

  PlatformBus(const VanillaConfig& config, int64_t bus_bytes, const Clock& clock, Target target);

  void begin_job(AddressWindows windows);
  void invalidate(uint64_t first, uint64_t last);
  const Fault& fault() const { return fault_; }

  bool may_wait() const override { return true; }
  Answer send(std::span<const DramAccess> accesses, int64_t cycle) override;
  void cancel() override;

 private:
  /// A chunk is a run of bytes, or the part of it that one transaction or one copy moves.
  struct Chunk {
    bool writes;
    uint64_t address;
    std::span<std::byte> data;
  };

  bool send_patch(const DramAccess& access);
  bool send_run(bool writes, int64_t address, std::span<std::byte> data);
  /// Waits for the next chunk's turn, unless that is within TLM's global quantum.
  void keep_pace();
  /// Returns the memory's grant for the chunk's first byte, or null if it refuses direct access.
  const tlm::tlm_dmi* grant_for(const Chunk& chunk);
  /// These two return how long memory holds the bus. A transaction returns nothing if the burst must end.
  static sc_core::sc_time copy_directly(const tlm::tlm_dmi& grant, const Chunk& chunk, int64_t bus_bytes);
  std::optional<sc_core::sc_time> transport(const Chunk& chunk);
  void prepare_payload(const Chunk& chunk);
  void forget_refusals();
  void warn_if_early(const sc_core::sc_time& round_trip);

  sc_core::sc_time latency_;
  uint64_t boundary_bytes_;
  int64_t bus_bytes_;
  Clock clock_;
  Target target_;
  AddressWindows windows_;
  /// These hold the answers to requests for direct reads and writes, by first address. A refusal allows
  /// nothing.
  std::array<std::map<uint64_t, tlm::tlm_dmi>, 2> regions_;
  std::vector<std::byte> staging_;
  tlm::tlm_generic_payload payload_;
  int64_t burst_cycle_ = 0;
  long double held_cycles_ = 0;  ///< A burst's time is rounded up to whole cycles only once.
  bool is_cancelled_ = false;
  bool has_warned_ = false;
  Fault fault_;
  sc_core::sc_event cancelled_;
};

}  // namespace tilesim
