#include "models/memory/dram.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "models/arch/loader.hpp"
#include "models/memory/clock.hpp"
#include "models/memory/dram_port.hpp"

namespace tilesim::test {
namespace {

struct Initiator : sc_core::sc_module {
  Initiator(const sc_core::sc_module_name& name, Dram& dram) : sc_module(name) {
    port.socket.bind(dram.socket);
  }

  DramPort port;
};

class DramTest : public testing::Test {
 protected:
  DramTest() {
    dram.resize(2000);
    std::iota(bytes(), bytes() + dram.size(), 0);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  }

  uint8_t* bytes() const { return reinterpret_cast<uint8_t*>(dram.contents()); }

  /// Sends a transaction of TLM's base protocol, as a model from elsewhere would.
  tlm::tlm_response_status send_plain(tlm::tlm_command command, uint64_t address,
                                      std::vector<uint8_t>& data) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(data.data());
    payload.set_data_length(data.size());
    payload.set_streaming_width(data.size());
    sc_core::sc_time delay;
    first.port.socket->b_transport(payload, delay);
    return payload.get_response_status();
  }

  const Architecture arch = load_architecture("systolic", {"dram.gb_per_s=10", "dram.latency_ns=60"});
  Dram dram{"dram", arch};
  Initiator first{"first", dram};
  Initiator second{"second", dram};
};

int64_t arrival_of(Initiator& initiator, const std::vector<DramAccess>& accesses, int64_t delay_cycles = 0) {
  return cycles_of(initiator.port.send_burst(accesses, time_of(delay_cycles)));
}

TEST_F(DramTest, InitiatorsShareItsBandwidthAndOverlapTheirLatencies) {
  EXPECT_EQ(arrival_of(first, {{false, 0, 1000}}), 100 + 60);
  EXPECT_EQ(arrival_of(second, {{true, 1000, 500}}, 20), 100 + 50 + 60);
  EXPECT_EQ(arrival_of(first, {{false, 0, 10}}, 400), 400 + 1 + 60);
}

TEST_F(DramTest, ABurstIsRoundedUpOnce) {
  EXPECT_EQ(arrival_of(first, {{false, 0, 3}, {false, 100, 3}, {true, 200, 5}}), 2 + 60);
}

TEST_F(DramTest, ReadsAndWritesAtTheAddress) {
  std::vector<uint8_t> data{7, 7};
  EXPECT_EQ(send_plain(tlm::TLM_WRITE_COMMAND, 11, data), tlm::TLM_OK_RESPONSE);
  data.resize(4);
  EXPECT_EQ(send_plain(tlm::TLM_READ_COMMAND, 10, data), tlm::TLM_OK_RESPONSE);
  EXPECT_THAT(data, testing::ElementsAre(10, 7, 7, 13));
}

TEST_F(DramTest, GathersAStridedRead) {
  std::array<uint8_t, 3> data{};
  const TransferDescriptor every_fifth{20, 0, 1, {{5, 1, {{.count = 3}}}}};
  arrival_of(first, {{false, 20, 3, &every_fifth, {reinterpret_cast<std::byte*>(data.data())}}});
  EXPECT_THAT(data, testing::ElementsAre(20, 25, 30));
}

TEST_F(DramTest, RefusesWhatReachesPastItsEnd) {
  std::vector<uint8_t> data(4);
  EXPECT_EQ(send_plain(tlm::TLM_READ_COMMAND, 1996, data), tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(send_plain(tlm::TLM_READ_COMMAND, 1997, data), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  const TransferDescriptor strided{1990, 0, 1, {{5, 1, {{.count = 3}}}}};
  EXPECT_FALSE(first.port.transport({false, 1990, 3, &strided}, sc_core::SC_ZERO_TIME, {}));
}

}  // namespace
}  // namespace tilesim::test
