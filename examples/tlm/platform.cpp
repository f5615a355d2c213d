// A small virtual platform around the vanilla accelerator: a 32-bit CPU that runs a driver, and a memory
// above 4 GiB. It convolves an int8 image twice, without and with DMI, and checks the results against plain
// loops.
#include <tilesim_vanilla_tlm.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <random>
#include <vector>

namespace {

using sc_core::sc_time;

// The layer has 3 x 3 filters, and a border of zeros that keeps the image's size.
constexpr int channels = 16;
constexpr int filters = 32;
constexpr int side = 32;
constexpr int pixels = side * side;
constexpr int terms = channels * 9;

constexpr uint64_t memory_base = 0x180000000;
constexpr int input_offset = 0;
constexpr int filter_offset = 0x8000;
constexpr int result_offset = 0x10000;

/// Moves 4 bytes in a nanosecond, and answers 60 ns after that.
class Memory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  std::vector<unsigned char> bytes = std::vector<unsigned char>(1 << 18);
  const sc_time latency{60, sc_core::SC_NS};
  const sc_time byte_time{250, sc_core::SC_PS};
  bool allows_dmi = false;
  int transactions = 0;

  explicit Memory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Memory::b_transport);
    socket.register_get_direct_mem_ptr(this, &Memory::get_direct_mem_ptr);
  }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    const uint64_t offset = payload.get_address() - memory_base;
    const unsigned length = payload.get_data_length();
    if (offset >= bytes.size() || length > bytes.size() - offset) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &bytes[offset], length);
    if (payload.is_write()) std::memcpy(&bytes[offset], payload.get_data_ptr(), length);
    // The bus has 16 bytes, and a part of a beat takes as long as a whole one.
    const unsigned beats = (length + 15) / 16;
    delay += latency + 16 * beats * byte_time;
    ++transactions;
    payload.set_dmi_allowed(allows_dmi);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& region) {
    region.set_dmi_ptr(bytes.data());
    region.set_start_address(memory_base);
    region.set_end_address(memory_base + bytes.size() - 1);
    region.set_read_latency(byte_time);
    region.set_write_latency(byte_time);
    region.allow_read_write();
    return allows_dmi;
  }
};

class Cpu : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Cpu> socket{"socket"};
  sc_core::sc_in<bool> interrupt{"interrupt"};
  int good_runs = 0;

  SC_HAS_PROCESS(Cpu);
  Cpu(const sc_core::sc_module_name& name, Memory& memory) : sc_module(name), memory_(memory) {
    SC_THREAD(run);
  }

 private:
  uint32_t access(tlm::tlm_command command, uint64_t address, uint32_t word) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
    payload.set_data_length(4);
    payload.set_streaming_width(4);
    sc_time delay;
    socket->b_transport(payload, delay);
    if (payload.is_response_error()) SC_REPORT_ERROR("cpu", payload.get_response_string().c_str());
    wait(delay);
    return word;
  }

  uint32_t read(uint64_t address) { return access(tlm::TLM_READ_COMMAND, address, 0); }

  /// Writes consecutive registers, each in two halves.
  void write(uint64_t address, std::initializer_list<uint64_t> values) {
    for (const uint64_t value : values) {
      access(tlm::TLM_WRITE_COMMAND, address + 4, value >> 32);
      access(tlm::TLM_WRITE_COMMAND, address, value);
      address += 8;
    }
  }

  void describe_layer() {
    write(TILESIM_VANILLA_GROUPS, {1, 1, channels, filters});
    // These are the inputs, outputs, taps, stride, dilation and padding.
    write(TILESIM_VANILLA_ROW_INPUTS, {side, side, 3, 1, 1, 1});
    write(TILESIM_VANILLA_COLUMN_INPUTS, {side, side, 3, 1, 1, 1});
    // A tensor has a format, an address and its strides.
    write(TILESIM_VANILLA_INPUT_FORMAT, {TILESIM_VANILLA_INT8, memory_base + input_offset, 0, 0, pixels, 1});
    write(TILESIM_VANILLA_FILTER_FORMAT, {TILESIM_VANILLA_INT8, memory_base + filter_offset, 0, terms, 1});
    write(TILESIM_VANILLA_RESULT_FORMAT,
          {TILESIM_VANILLA_INT32, memory_base + result_offset, 0, 0, 4 * pixels, 4});
  }

  /// A block has one row of the result, which reads three of the input, and as much else as the banks hold.
  void choose_block() {
    const uint32_t block_filters =
        std::min(read(TILESIM_VANILLA_RESULT_BANK_BYTES) / (4 * side), uint32_t{filters});
    const uint32_t block_channels =
        std::min({read(TILESIM_VANILLA_INPUT_BANK_BYTES) / (3 * side),
                  read(TILESIM_VANILLA_FILTER_BANK_BYTES) / (9 * block_filters), uint32_t{channels}});
    write(TILESIM_VANILLA_BLOCK_PIXELS, {side, block_filters, uint64_t{9} * block_channels});
  }

  int wrong_results() const {
    const auto* data = reinterpret_cast<const int8_t*>(memory_.bytes.data());
    int wrong = 0;
    for (int index = 0; index < filters * pixels; ++index) {
      int32_t sum = 0;
      for (int term = 0; term < terms; ++term) {
        const int y = index % pixels / side + term % 9 / 3 - 1;
        const int x = index % side + term % 3 - 1;
        if (y < 0 || y >= side || x < 0 || x >= side) continue;
        sum += data[input_offset + term / 9 * pixels + y * side + x] *
               data[filter_offset + index / pixels * terms + term];
      }
      wrong += std::memcmp(&data[result_offset + 4 * index], &sum, 4) != 0 ? 1 : 0;
    }
    return wrong;
  }

  void run() {
    std::mt19937 random;
    describe_layer();
    choose_block();
    for (const bool allows_dmi : {false, true}) {
      std::generate(memory_.bytes.begin(), memory_.bytes.end(), std::ref(random));
      memory_.allows_dmi = allows_dmi;
      memory_.transactions = 0;
      write(TILESIM_VANILLA_CONTROL, {1});
      const sc_time start = sc_core::sc_time_stamp();
      wait(interrupt.posedge_event());
      const sc_time elapsed = sc_core::sc_time_stamp() - start;
      write(TILESIM_VANILLA_INTERRUPT, {1});
      const int wrong = wrong_results();
      std::cout << (allows_dmi ? "with DMI: " : "without DMI: ") << read(TILESIM_VANILLA_CYCLES)
                << " cycles in " << elapsed << ", " << memory_.transactions << " transactions, " << wrong
                << " wrong results\n";
      if (read(TILESIM_VANILLA_STATUS) == TILESIM_VANILLA_DONE && wrong == 0) ++good_runs;
    }
  }

  Memory& memory_;
};

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  Memory memory("memory");
  Cpu cpu("cpu", memory);
  tilesim::VanillaTlm<> accelerator("accelerator", {"vanilla", memory.latency});
  sc_core::sc_signal<bool> interrupt("interrupt");
  sc_core::sc_signal<bool> reset("reset");
  // A larger platform has an interconnect between these sockets.
  cpu.socket.bind(accelerator.registers);
  accelerator.memory.bind(memory.socket);
  accelerator.interrupt(interrupt);
  accelerator.reset(reset);
  cpu.interrupt(interrupt);
  sc_core::sc_start();
  return cpu.good_runs == 2 ? 0 : 1;
}
