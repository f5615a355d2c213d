// A small virtual platform for the tests of the TLM block. It uses only TLM-2.0's base protocol.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <functional>
#include <vector>

#include "isa/array_registers.hpp"
#include "sim/tlm/tilesim_vanilla_tlm.hpp"

namespace tilesim::test {

inline sc_core::sc_time nanoseconds(double count) { return {count, sc_core::SC_NS}; }

/// Serves its transactions in turn, in whole beats of 16 bytes, and answers each one latency later.
struct PlatformMemory : sc_core::sc_module {
  tlm_utils::simple_target_socket<PlatformMemory, 64> socket{"socket"};
  std::vector<uint8_t> bytes = std::vector<uint8_t>(1 << 17);
  uint64_t base = 0;
  sc_core::sc_time latency;
  sc_core::sc_time byte_time;
  sc_core::sc_time busy_until;
  sc_core::sc_time longest_lead;
  bool waits = false;
  tlm::tlm_dmi::dmi_access_e direct_access = tlm::tlm_dmi::DMI_ACCESS_NONE;
  uint64_t page_bytes = 1 << 17;  ///< A grant is for one page.
  uint64_t grants = 0;
  uint64_t reads = 0;
  uint64_t writes = 0;
  std::function<void(const tlm::tlm_generic_payload&)> observe = [](const auto&) {};

  explicit PlatformMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &PlatformMemory::b_transport);
    socket.register_get_direct_mem_ptr(this, &PlatformMemory::get_direct_mem_ptr);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    observe(payload);
    longest_lead = std::max(longest_lead, delay);
    ++(payload.is_read() ? reads : writes);
    const uint64_t offset = payload.get_address() - base;
    const uint64_t length = payload.get_data_length();
    if (offset >= bytes.size() || length > bytes.size() - offset) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    busy_until =
        std::max(busy_until, sc_core::sc_time_stamp() + delay) + byte_time * real(round_up(length, 16));
    delay = busy_until + latency - sc_core::sc_time_stamp();
    if (waits) wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &bytes[offset], length);
    if (payload.is_write()) std::memcpy(&bytes[offset], payload.get_data_ptr(), length);
    payload.set_dmi_allowed(direct_access != tlm::tlm_dmi::DMI_ACCESS_NONE);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& region) {
    const uint64_t page = (payload.get_address() - base) / page_bytes * page_bytes;
    if (direct_access == tlm::tlm_dmi::DMI_ACCESS_NONE || page >= bytes.size()) return false;
    ++grants;
    region.set_granted_access(direct_access);
    region.set_start_address(base + page);
    region.set_end_address(base + std::min<uint64_t>(page + page_bytes, bytes.size()) - 1);
    region.set_dmi_ptr(&bytes[page]);
    region.set_read_latency(byte_time);
    region.set_write_latency(byte_time);
    return true;
  }
};

/// Holds a block with its own memory. The test plays the CPU, between calls of sc_start().
struct Platform : sc_core::sc_module {
  tlm_utils::simple_initiator_socket<Platform> cpu{"cpu"};
  sc_core::sc_signal<bool> reset{"reset"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  PlatformMemory memory{"memory"};
  VanillaTlm<32, 64> block;
  sc_core::sc_time interrupted_at;

  SC_HAS_PROCESS(Platform);
  Platform(const sc_core::sc_module_name& name, const VanillaConfig& config)
      : sc_module(name), block("block", config) {
    cpu.bind(block.registers);
    block.memory.bind(memory.socket);
    block.reset(reset);
    block.interrupt(interrupt);
    memory.latency = config.memory_latency;
    SC_METHOD(note_interrupt);
    sensitive << interrupt.posedge_event();
    dont_initialize();
  }

  void note_interrupt() { interrupted_at = sc_core::sc_time_stamp(); }

  using Change = std::function<void(tlm::tlm_generic_payload&)>;

  tlm::tlm_response_status access(tlm::tlm_command command, uint64_t address, uint64_t& value,
                                  unsigned length = 8, const Change& change = {},
                                  sc_core::sc_time delay = sc_core::SC_ZERO_TIME) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(length);
    payload.set_streaming_width(length);
    if (change) change(payload);
    cpu->b_transport(payload, delay);
    return payload.get_response_status();
  }

  tlm::tlm_response_status write(uint64_t address, uint64_t value, unsigned length = 8,
                                 const Change& change = {}) {
    return access(tlm::TLM_WRITE_COMMAND, address, value, length, change);
  }

  uint64_t read(uint64_t address, unsigned length = 8) {
    uint64_t value = 0;
    EXPECT_EQ(access(tlm::TLM_READ_COMMAND, address, value, length), tlm::TLM_OK_RESPONSE);
    return value;
  }

  uint64_t status() { return read(TILESIM_VANILLA_STATUS); }

  /// The job's addresses count from the memory's base.
  void describe(const ArrayJob& job) {
    uint64_t address = 0;
    for (const int64_t value : to_registers(job)) EXPECT_EQ(write(address += 8, value), tlm::TLM_OK_RESPONSE);
    for (const uint64_t place :
         {TILESIM_VANILLA_INPUT_ADDRESS, TILESIM_VANILLA_FILTER_ADDRESS, TILESIM_VANILLA_RESULT_ADDRESS}) {
      write(place, read(place) + memory.base);
    }
  }

  void start() { EXPECT_EQ(write(TILESIM_VANILLA_CONTROL, 1), tlm::TLM_OK_RESPONSE); }

  /// Runs the job that the registers hold until nothing is left to do, and returns the status.
  uint64_t run() {
    start();
    sc_core::sc_start();
    EXPECT_TRUE(interrupt.read());
    return status();
  }

  void pulse_reset() {
    for (const bool level : {true, false}) {
      reset.write(level);
      sc_core::sc_start(nanoseconds(2));
    }
  }
};

}  // namespace tilesim::test
