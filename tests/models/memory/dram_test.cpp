#include "models/memory/dram.hpp"

#include <gmock/gmock.h>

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

TEST(Dram, InitiatorsShareItsBandwidthAndOverlapTheirLatencies) {
  const Architecture arch = load_architecture("systolic", {"dram.gb_per_s=10", "dram.latency_ns=60"});
  Dram dram("dram", arch);
  Initiator first("first", dram);
  Initiator second("second", dram);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  EXPECT_EQ(cycles_of(first.port.book(1000)), 100 + 60);
  EXPECT_EQ(cycles_of(second.port.book(500, time_of(20))), 100 + 50 + 60);
  EXPECT_EQ(cycles_of(first.port.book(10, time_of(400))), 400 + 1 + 60);
}

}  // namespace
}  // namespace tilesim::test
