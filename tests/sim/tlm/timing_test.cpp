// The TLM block's cycles against those of tilesim's own machine. Each case needs its own process.
#include <fmt/format.h>

#include "models/arch/loader.hpp"
#include "models/cost/job_cost.hpp"
#include "models/memory/dram.hpp"
#include "models/vanilla/accelerator.hpp"
#include "tests/sim/tlm/jobs.hpp"
#include "tests/sim/tlm/platform.hpp"

namespace tilesim::test {
namespace {

using sc_core::sc_start;

/// Holds the accelerator and the DRAM of tilesim's own machine. They take two ticks for a cycle.
struct OwnMachine : sc_core::sc_module {
  tlm_utils::simple_initiator_socket<OwnMachine> host{"host"};
  Architecture arch;
  Dram dram{"dram", arch};
  Accelerator accelerator{"accelerator", arch, false};

  OwnMachine(const sc_core::sc_module_name& name, Architecture architecture)
      : sc_module(name), arch(std::move(architecture)) {
    host.bind(accelerator.registers);
    accelerator.dram().socket.bind(dram.socket);
  }

  /// Runs the job on the memory, and returns its cycles.
  int64_t run(const ArrayJob& job, std::vector<uint8_t>& memory) {
    dram.resize(std::ssize(memory));
    std::memcpy(dram.contents(), memory.data(), memory.size());
    JobRegisters registers = to_registers(job);
    registers.insert(registers.begin(), 1);
    for (size_t index = registers.size(); index-- > 0;) {
      tlm::tlm_generic_payload payload;
      payload.set_write();
      payload.set_address(8 * index);
      payload.set_data_ptr(reinterpret_cast<unsigned char*>(&registers[index]));
      payload.set_data_length(8);
      sc_core::sc_time delay;
      host->b_transport(payload, delay);
    }
    sc_start();
    std::memcpy(memory.data(), dram.contents(), memory.size());
    return accelerator.take_counters().cycles;
  }
};

struct TimingCase {
  const char* name;
  const char* dataflow;
  double gb_per_s;
  double latency_ns;
  bool is_direct;
};

class TlmAgainstTilesim : public testing::TestWithParam<TimingCase> {};

TEST_P(TlmAgainstTilesim, GivesTheSameBitsAndCycles) {
  const TimingCase& timing = GetParam();
  VanillaConfig config("vanilla", nanoseconds(timing.latency_ns));
  config.settings = {fmt::format("vanilla.dataflow={}", timing.dataflow)};
  OwnMachine own("own", load_architecture(
                            "vanilla", {config.settings[0], fmt::format("dram.gb_per_s={}", timing.gb_per_s),
                                        fmt::format("dram.latency_ns={}", timing.latency_ns)}));
  Platform platform("platform", config);
  platform.memory.byte_time = nanoseconds(1 / timing.gb_per_s);
  if (timing.is_direct) platform.memory.direct_access = tlm::tlm_dmi::DMI_ACCESS_READ_WRITE;
  sc_start(sc_core::SC_ZERO_TIME);
  Random random(1);
  for (int count = 0; count < 40; ++count) {
    const ArrayJob job = random_job(random);
    fill_randomly(platform.memory.bytes, random);
    std::vector<uint8_t> expected = platform.memory.bytes;
    const int64_t cycles = own.run(job, expected);
    platform.describe(job);
    ASSERT_EQ(platform.run(), TILESIM_VANILLA_DONE) << platform.block.error_message();
    EXPECT_EQ(platform.read(TILESIM_VANILLA_CYCLES), cycles) << count;
    EXPECT_TRUE(platform.memory.bytes == expected) << count;
  }
  EXPECT_EQ(platform.memory.reads + platform.memory.writes == 0, timing.is_direct);
}

INSTANTIATE_TEST_SUITE_P(Memories, TlmAgainstTilesim,
                         testing::Values(TimingCase{"SlowerThanTheBus", "os", 5, 60, false},
                                         TimingCase{"SlowerThanTheBusAndDirect", "ws", 5, 60, true},
                                         TimingCase{"FasterThanTheBus", "is", 20, 25, false},
                                         TimingCase{"FasterThanTheBusAndDirect", "os", 20, 0, true}),
                         [](const auto& each) { return each.param.name; });

/// The resolution is in seconds. At 1850 MHz no resolution holds the period, and the coarsest is over a
/// cycle.
class TlmResolution : public testing::TestWithParam<double> {};

TEST_P(TlmResolution, TheInterruptComesAfterTheCyclesInRealTime) {
  sc_core::sc_set_time_resolution(GetParam(), sc_core::SC_SEC);
  VanillaConfig config("vanilla", nanoseconds(60));
  config.settings = {"clock_mhz=1850"};
  Platform platform("platform", config);
  sc_start(nanoseconds(1000));
  platform.describe(int8_job());
  ASSERT_EQ(platform.run(), TILESIM_VANILLA_DONE);
  const int64_t cycles =
      job_cycles(load_architecture("vanilla", {"clock_mhz=1850", "dram.gb_per_s=1e6"}), int8_job());
  EXPECT_EQ(platform.read(TILESIM_VANILLA_CYCLES), cycles);
  // The write that starts the job takes a cycle or a tick, and the job begins at the next edge.
  EXPECT_NEAR(platform.interrupted_at.to_seconds(), 1e-6 + real(1 + cycles) / 1.85e9,
              1 / 1.85e9 + 2 * GetParam());
}

INSTANTIATE_TEST_SUITE_P(Ticks, TlmResolution, testing::Values(1e-15, 1e-12, 1e-9, 1e-8));

}  // namespace
}  // namespace tilesim::test
