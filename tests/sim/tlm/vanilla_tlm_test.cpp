// The TLM block in a platform. Each case needs its own process.
#include <map>
#include <set>

#include "isa/execute/convolve.hpp"
#include "tests/helpers/matchers.hpp"
#include "tests/sim/tlm/jobs.hpp"
#include "tests/sim/tlm/platform.hpp"

namespace tilesim::test {
namespace {

using sc_core::sc_start;
using sc_core::sc_time_stamp;
using testing::HasSubstr;

class TlmBlock : public testing::Test {
 protected:
  TlmBlock() {
    sc_core::sc_report_handler::set_actions("/tilesim/vanilla", sc_core::SC_CACHE_REPORT);
    fill_randomly(memory.bytes, random);
    expected = after_int8_job(memory.bytes);
  }

  void describe_job() {
    if (!sc_core::sc_start_of_simulation_invoked()) sc_start(sc_core::SC_ZERO_TIME);
    platform.describe(int8_job());
  }

  void expect_job_done(uint64_t status) {
    EXPECT_EQ(status, TILESIM_VANILLA_DONE) << platform.block.error_message();
    EXPECT_TRUE(memory.bytes == expected);
  }

  void expect_job_runs() {
    describe_job();
    expect_job_done(platform.run());
  }

  void run_into_job() {
    describe_job();
    platform.start();
    sc_start(nanoseconds(1501));
    ASSERT_EQ(platform.status(), TILESIM_VANILLA_RUNNING);
  }

  Random random{2};
  Platform platform{"platform", {"vanilla", nanoseconds(60)}};
  PlatformMemory& memory = platform.memory;
  std::vector<uint8_t> expected;
};

TEST_F(TlmBlock, OneProductTakesTheCyclesWorkedOutByHand) {
  describe_job();
  platform.describe(
      {{.input = {&formats::int8}, .filter = {&formats::int8, {1}}, .result = {&formats::int32, {4}}}});
  ASSERT_EQ(platform.run(), TILESIM_VANILLA_DONE);
  // Two beats arrive, one fold runs, and its sum drains and is stored. Each phase starts with 4 cycles.
  const int cycles = (4 + 2 + 30) + (4 + 1 + 16 + 16 - 2) + (4 + 16 + 1) + 30;
  EXPECT_EQ(platform.read(TILESIM_VANILLA_CYCLES), cycles);
  EXPECT_EQ(platform.interrupted_at, nanoseconds(2 + 2 * cycles));

  // A decoupled CPU is 1001 ns ahead of the kernel, so its write ends between two edges.
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the kernel's own time moves on.
  const sc_core::sc_time before = sc_time_stamp();
  uint64_t one = 1;
  platform.access(tlm::TLM_WRITE_COMMAND, TILESIM_VANILLA_CONTROL, one, 8, {}, nanoseconds(1001));
  sc_start();
  EXPECT_EQ(platform.interrupted_at - before, nanoseconds(1004 + 2 * cycles));

  // Each of the three transactions holds the bus for the 10 cycles that it is late.
  memory.latency = nanoseconds(80);
  ASSERT_EQ(platform.run(), TILESIM_VANILLA_DONE);
  EXPECT_EQ(platform.read(TILESIM_VANILLA_CYCLES), cycles + 3 * 9);
  EXPECT_EQ(sc_core::sc_report_handler::get_count("/tilesim/vanilla"), 0);
}

TEST_F(TlmBlock, WarnsOnceIfMemoryIsFasterThanItsStatedLatency) {
  memory.latency = nanoseconds(10);
  expect_job_runs();
  EXPECT_EQ(sc_core::sc_report_handler::get_count("/tilesim/vanilla"), 1);
}

TEST_F(TlmBlock, WorksAtAnyBaseWithAndWithoutDmi) {
  const std::vector<uint8_t> before = memory.bytes;
  memory.page_bytes = 100;
  for (const uint64_t base : {0x0UL, 0xFFFF'BFFFUL, 0x7FFF'FFFF'FFFF'7F00UL, 0xFFFF'FFFF'FFFE'0000UL}) {
    for (const auto access : {tlm::tlm_dmi::DMI_ACCESS_NONE, tlm::tlm_dmi::DMI_ACCESS_READ,
                              tlm::tlm_dmi::DMI_ACCESS_READ_WRITE}) {
      std::copy(before.begin(), before.end(), memory.bytes.begin());
      memory.base = base;
      memory.direct_access = access;
      memory.reads = memory.writes = 0;
      expect_job_runs();
      EXPECT_EQ(memory.reads > 0, access == tlm::tlm_dmi::DMI_ACCESS_NONE);
      EXPECT_EQ(memory.writes > 0, access != tlm::tlm_dmi::DMI_ACCESS_READ_WRITE);
      memory.socket->invalidate_direct_mem_ptr(0, ~0ULL);
    }
  }
}

TEST_F(TlmBlock, DropsAPointerThatIsInvalidatedInMidJobAndTakesTheHintToAskAgain) {
  memory.direct_access = tlm::tlm_dmi::DMI_ACCESS_READ_WRITE;
  run_into_job();
  EXPECT_EQ(memory.grants, 2);
  std::vector<uint8_t> old = std::exchange(memory.bytes, std::vector(memory.bytes));
  std::fill(old.begin(), old.end(), 0);
  memory.direct_access = tlm::tlm_dmi::DMI_ACCESS_NONE;
  memory.socket->invalidate_direct_mem_ptr(77, 77);
  sc_start(nanoseconds(1000));
  const uint64_t transactions = memory.reads + memory.writes;
  EXPECT_GT(transactions, 0);
  memory.direct_access = tlm::tlm_dmi::DMI_ACCESS_READ_WRITE;
  sc_start();
  EXPECT_EQ(memory.reads + memory.writes, transactions + 1);
  expect_job_done(platform.status());
}

TEST_F(TlmBlock, AMemoryThatWaitsServesOneTransactionAtATime) {
  memory.waits = true;
  expect_job_runs();
  const uint64_t cycles = platform.read(TILESIM_VANILLA_CYCLES);
  EXPECT_GE(cycles, 30 * (memory.reads + memory.writes));
  EXPECT_EQ(platform.interrupted_at, nanoseconds(2 + 2 * real(cycles)));
}

TEST_F(TlmBlock, TheDmaRunsAheadByTheQuantumAtMostAndThatChangesNoCycle) {
  memory.byte_time = nanoseconds(0.2);
  std::set<uint64_t> cycles;
  for (const double quantum_ns : {0, 20}) {
    tlm::tlm_global_quantum::instance().set(nanoseconds(quantum_ns));
    expect_job_runs();
    cycles.insert(platform.read(TILESIM_VANILLA_CYCLES));
    EXPECT_LE(memory.longest_lead, nanoseconds(quantum_ns));
    EXPECT_GE(memory.longest_lead, nanoseconds(quantum_ns / 2));
  }
  EXPECT_EQ(cycles.size(), 1);
}

TEST_F(TlmBlock, InstancesRunSideBySide) {
  VanillaConfig config("systolic", nanoseconds(10));
  config.boundary_bytes = 8;
  Platform other("other", config);
  fill_randomly(other.memory.bytes, random);
  const std::vector<uint8_t> others_expected = after_int8_job(other.memory.bytes);
  other.memory.observe = [](const auto& payload) {
    EXPECT_LE(payload.get_address() % 8 + payload.get_data_length(), 8);
  };
  run_into_job();
  other.describe(int8_job());
  EXPECT_EQ(other.run(), TILESIM_VANILLA_DONE);
  EXPECT_TRUE(other.memory.bytes == others_expected);
  expect_job_done(platform.status());
  EXPECT_NE(other.read(TILESIM_VANILLA_ARRAY_ROWS), platform.read(TILESIM_VANILLA_ARRAY_ROWS));
}

TEST_F(TlmBlock, RegistersTakeHalvesAndWholes) {
  describe_job();
  platform.write(TILESIM_VANILLA_INPUT_ADDRESS, 0x1122'3344'5566'7788);
  platform.write(TILESIM_VANILLA_INPUT_ADDRESS + 4, 0xAABB'CCDD, 4);
  EXPECT_EQ(platform.read(TILESIM_VANILLA_INPUT_ADDRESS), 0xAABB'CCDD'5566'7788);
  platform.write(TILESIM_VANILLA_INPUT_ADDRESS, 0xFFFF'FFFF'0000'0001, 4);
  EXPECT_EQ(platform.read(TILESIM_VANILLA_INPUT_ADDRESS, 4), 1);
  EXPECT_EQ(platform.read(TILESIM_VANILLA_INPUT_ADDRESS + 4, 4), 0xAABB'CCDD);
  EXPECT_EQ(platform.write(TILESIM_VANILLA_INTERRUPT_ENABLE + 4, 0, 4), tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(platform.read(TILESIM_VANILLA_INTERRUPT_ENABLE), 1);
  EXPECT_EQ(platform.read(TILESIM_VANILLA_INPUT_BANK_BYTES), 16384);
  EXPECT_EQ(platform.read(TILESIM_VANILLA_RESULT_BANK_BYTES, 4), 8192);
}

TEST_F(TlmBlock, BadAccessesGetErrorsAndChangeNothing) {
  describe_job();
  const uint64_t batch = TILESIM_VANILLA_BATCH;
  for (const uint64_t address : {batch + 4, 84UL * 8, 0x3F8UL, 0x450UL, (1UL << 32) + batch, ~7UL}) {
    EXPECT_EQ(platform.write(address, 9), tlm::TLM_ADDRESS_ERROR_RESPONSE) << address;
  }
  EXPECT_EQ(platform.write(batch + 2, 9, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  for (const unsigned length : {0, 1, 2, 6, 16}) {
    EXPECT_EQ(platform.write(batch, 9, length), tlm::TLM_BURST_ERROR_RESPONSE);
  }
  EXPECT_EQ(platform.write(batch, 9, 8, [](auto& payload) { payload.set_streaming_width(4); }),
            tlm::TLM_BURST_ERROR_RESPONSE);
  std::array<unsigned char, 2> enables{0xFF, 0};
  const auto enable = [&](auto& payload) {
    payload.set_byte_enable_ptr(enables.data());
    payload.set_byte_enable_length(2);
  };
  EXPECT_EQ(platform.write(batch, 9, 8, enable), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  EXPECT_EQ(platform.write(batch, 9, 8, [](auto& payload) { payload.set_command(tlm::TLM_IGNORE_COMMAND); }),
            tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(platform.write(TILESIM_VANILLA_STATUS, 1), tlm::TLM_COMMAND_ERROR_RESPONSE);
  EXPECT_EQ(platform.write(TILESIM_VANILLA_CONTROL, 3), tlm::TLM_GENERIC_ERROR_RESPONSE);
  EXPECT_EQ(platform.write(TILESIM_VANILLA_CONTROL + 4, 1, 4), tlm::TLM_GENERIC_ERROR_RESPONSE);
  EXPECT_EQ(platform.status(), TILESIM_VANILLA_IDLE);
  platform.start();
  EXPECT_EQ(platform.read(TILESIM_VANILLA_CONTROL), 1);
  EXPECT_EQ(platform.write(batch, 9), tlm::TLM_COMMAND_ERROR_RESPONSE);
  EXPECT_EQ(platform.write(TILESIM_VANILLA_CONTROL, 1), tlm::TLM_COMMAND_ERROR_RESPONSE);
  sc_start();
  expect_job_done(platform.status());
  enables[1] = 0xFF;
  EXPECT_EQ(platform.write(batch, 9, 8, enable), tlm::TLM_OK_RESPONSE);
}

TEST_F(TlmBlock, ADebuggerReadsAnyBytesAndStartsNothing) {
  describe_job();
  std::array<uint64_t, 4> words{};
  const auto debug = [&](tlm::tlm_command command, uint64_t address, unsigned length) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(words.data()));
    payload.set_data_length(length);
    return platform.cpu->transport_dbg(payload);
  };
  EXPECT_EQ(debug(tlm::TLM_READ_COMMAND, TILESIM_VANILLA_GROUPS, 32), 32);
  EXPECT_THAT(words, testing::ElementsAre(1, 2, 5, 7));
  EXPECT_EQ(debug(tlm::TLM_WRITE_COMMAND, TILESIM_VANILLA_CONTROL, 8), 0);
  EXPECT_EQ(platform.status(), TILESIM_VANILLA_IDLE);
  EXPECT_EQ(debug(tlm::TLM_WRITE_COMMAND, TILESIM_VANILLA_BATCH + 1, 1), 1);
  EXPECT_EQ(platform.read(TILESIM_VANILLA_BATCH), 0x102);
  EXPECT_EQ(debug(tlm::TLM_READ_COMMAND, TILESIM_VANILLA_RESULT_BANK_BYTES + 3, 32), 5);
}

TEST_F(TlmBlock, TheInterruptIsALevelThatSoftwareMasksAndAcknowledges) {
  expect_job_runs();
  const auto level_after = [&](uint64_t address, uint64_t value) {
    EXPECT_EQ(platform.write(address, value, 4), tlm::TLM_OK_RESPONSE);
    sc_start(nanoseconds(10));
    return platform.interrupt.read();
  };
  EXPECT_TRUE(level_after(TILESIM_VANILLA_INTERRUPT, 0));
  EXPECT_FALSE(level_after(TILESIM_VANILLA_INTERRUPT_ENABLE, 0));
  EXPECT_EQ(platform.read(TILESIM_VANILLA_INTERRUPT), 1);
  EXPECT_TRUE(level_after(TILESIM_VANILLA_INTERRUPT_ENABLE, 1));
  EXPECT_FALSE(level_after(TILESIM_VANILLA_INTERRUPT, 1));
  EXPECT_EQ(platform.status(), TILESIM_VANILLA_DONE);
  platform.run();
  EXPECT_FALSE(level_after(TILESIM_VANILLA_CONTROL, 1));
}

TEST_F(TlmBlock, AResetAtAnyTimeDropsTheJobAndLeavesNoTrace) {
  expect_job_runs();
  const uint64_t cycles = platform.read(TILESIM_VANILLA_CYCLES);
  for (uint64_t ns = 0; ns < 2 * cycles + 200; ns += ns < 100 ? 1 : 173) {
    platform.start();
    sc_start(nanoseconds(real(ns)));
    const uint64_t transactions = memory.reads + memory.writes;
    platform.pulse_reset();
    if (ns % 2 == 0) sc_start(nanoseconds(1e5));
    ASSERT_FALSE(platform.interrupt.read());
    // One transaction may be due in the very instant of the reset.
    ASSERT_LE(memory.reads + memory.writes, transactions + 1);
    ASSERT_EQ(platform.status(), TILESIM_VANILLA_IDLE);
    ASSERT_EQ(platform.read(TILESIM_VANILLA_BATCH), 0);
    std::fill_n(&memory.bytes[result_place], 2 * 2772, 0);
    expect_job_runs();
    ASSERT_EQ(platform.read(TILESIM_VANILLA_CYCLES), cycles) << ns;
  }
  platform.reset.write(true);
  sc_start(nanoseconds(2));
  EXPECT_EQ(platform.write(TILESIM_VANILLA_BATCH, 1), tlm::TLM_COMMAND_ERROR_RESPONSE);
}

TEST_F(TlmBlock, AResetLetsAWaitingTransactionEndAndStartsNoOther) {
  memory.waits = true;
  run_into_job();
  const uint64_t transactions = memory.reads + memory.writes;
  platform.pulse_reset();
  sc_start();
  EXPECT_EQ(memory.reads + memory.writes, transactions);
  // This time the next job starts while memory still holds a transaction of the old one.
  memory.latency = nanoseconds(1e4);
  run_into_job();
  platform.pulse_reset();
  memory.latency = nanoseconds(60);
  expect_job_runs();
}

TEST_F(TlmBlock, ABusErrorEndsTheJobWithItsAddress) {
  for (const uint64_t place :
       {TILESIM_VANILLA_INPUT_ADDRESS, TILESIM_VANILLA_FILTER_ADDRESS, TILESIM_VANILLA_RESULT_ADDRESS}) {
    describe_job();
    platform.write(place, 0x1'0000'0000);
    uint64_t last_address = 0;
    memory.observe = [&](const auto& payload) { last_address = payload.get_address(); };
    EXPECT_EQ(platform.run(), TILESIM_VANILLA_BUS_ERROR);
    EXPECT_EQ(platform.read(TILESIM_VANILLA_FAULT_ADDRESS), 0x1'0000'0000);
    EXPECT_EQ(last_address, 0x1'0000'0000);
    EXPECT_EQ(platform.read(TILESIM_VANILLA_CYCLES), 0);
    EXPECT_THAT(platform.block.error_message(), HasSubstr("0x100000000 got TLM_ADDRESS_ERROR_RESPONSE"));
    expect_job_runs();
    memory.observe = [](const auto&) {};
  }
}

TEST_F(TlmBlock, AnInvalidJobSaysWhyAndTouchesNoMemory) {
  const std::vector<std::tuple<uint64_t, int64_t, const char*>> cases{
      {TILESIM_VANILLA_INPUT_FORMAT, 999, "register 17 is 999; expected a format"},
      {TILESIM_VANILLA_FILTER_FORMAT, TILESIM_VANILLA_FLOAT16, "a convolution takes floats"},
      {TILESIM_VANILLA_RESULT_FORMAT, TILESIM_VANILLA_FLOAT32, "int32 for integers"},
      {TILESIM_VANILLA_CHANNELS, 0, "channels is 0"},
      {TILESIM_VANILLA_COLUMN_STRIDE, -1, "column_stride is -1"},
      {TILESIM_VANILLA_BLOCK_TERMS, 0, "block_terms is 0"},
      {TILESIM_VANILLA_LOG2_SCALE, 0xFFFF'FFFF, "log2_scale is 4294967295"},
      {TILESIM_VANILLA_INPUT_ZERO_POINT, 128, "input_zero_point is 128"},
      {TILESIM_VANILLA_FILTERS_OUTERMOST, 2, "expected a flag"},
      {TILESIM_VANILLA_RESULT_ADDRESS, 3 + 989, "overlaps that of the input"},
      {TILESIM_VANILLA_COLUMN_INPUTS, 3000, "a block of the input has 30008 bytes"},
      {TILESIM_VANILLA_RESULT_PIXEL_STRIDE, 2, "each stride of the result"},
      {TILESIM_VANILLA_RESULT_ADDRESS, -8, "beyond the address space"},
      {TILESIM_VANILLA_INPUT_PIXEL_STRIDE, -1, "beyond the address space"},
      {TILESIM_VANILLA_INPUT_IMAGE_STRIDE, INT64_MIN, "a stride of input"},
      {TILESIM_VANILLA_INPUT_ENCODING + uint64_t{TILESIM_VANILLA_ENCODING_PACKED}, 1,
       "needs the format of its element"}};
  for (const auto& [place, value, message] : cases) {
    describe_job();
    platform.write(place, value);
    EXPECT_EQ(platform.run(), TILESIM_VANILLA_INVALID_JOB) << message;
    EXPECT_THAT(platform.block.error_message(), HasSubstr(message));
  }
  EXPECT_EQ(memory.reads + memory.writes, 0);
  expect_job_runs();
  EXPECT_EQ(platform.block.error_message(), "");
}

TEST_F(TlmBlock, ABlockMustFitItsBankAndTheArrayMustTakeTheFormat) {
  describe_job();
  ArrayJob job{{.channels = 1,
                .columns = {4096, 4096},
                .input = {&formats::float16, {0, {0, 0, 0, 2}}},
                .filter = {&formats::float16, {0x4000}},
                .result = {&formats::float16, {result_place, {0, 0, 0, 2}}}},
               {2048, 1, 1}};
  platform.describe(job);
  EXPECT_EQ(platform.run(), TILESIM_VANILLA_DONE);
  platform.write(TILESIM_VANILLA_BLOCK_PIXELS, 2049);
  EXPECT_EQ(platform.run(), TILESIM_VANILLA_INVALID_JOB);
  EXPECT_THAT(platform.block.error_message(),
              HasSubstr("a block of the result has 8196 bytes, and a bank has 8192"));
  job.work.input.format = &formats::bfloat16;
  platform.describe(job);
  EXPECT_EQ(platform.run(), TILESIM_VANILLA_INVALID_JOB);
  EXPECT_THAT(platform.block.error_message(), HasSubstr("does not take bfloat16"));
}

TEST_F(TlmBlock, AnEncodedJobGivesTheHostsBitsAndClearsItsEncodings) {
  describe_job();
  for (int64_t place = 0x2000; place < 0x2200; ++place) memory.bytes[place] = random.between(120, 134);
  expected = memory.bytes;
  execute_convolve(mxfp4_job().work, reinterpret_cast<std::byte*>(expected.data()));
  platform.describe(mxfp4_job());
  const uint64_t encoding = TILESIM_VANILLA_FILTER_ENCODING;
  EXPECT_EQ(platform.read(encoding + TILESIM_VANILLA_ENCODING_BLOCK_LENGTH), 32);
  EXPECT_EQ(platform.read(encoding + TILESIM_VANILLA_ENCODING_SCALES), TILESIM_VANILLA_E8M0 + 1);
  expect_job_done(platform.run());
  EXPECT_EQ(platform.read(encoding), 0);
}

TEST_F(TlmBlock, GarbageInTheRegistersNeverBreaksTheModel) {
  describe_job();
  const char* cases = std::getenv("TILESIM_CASES");  // NOLINT(concurrency-mt-unsafe)
  std::map<uint64_t, int> statuses;
  for (int count = 0; count < 600 + (cases == nullptr ? 0 : 100 * std::stoi(cases)); ++count) {
    const ArrayJob job = count % 2 == 0 ? random_job(random) : mxfp4_job();
    platform.describe(job);
    for (int64_t changes = random.between(1, 4); changes > 0; --changes) {
      const uint64_t power = uint64_t{1} << random.between(0, 63);
      const auto values = std::to_array<uint64_t>(
          {random.bits() % 3, random.bits() % 40, power, power - 1, -power, random.bits()});
      platform.write(8 * random.between(1, job.work.is_encoded() ? 83 : 44),
                     values.at(random.bits() % 9 % 6));
    }
    platform.start();
    sc_start(nanoseconds(1e5));
    ++statuses[platform.status()];
    ASSERT_NE(platform.status(), TILESIM_VANILLA_MODEL_ERROR)
        << count << ": " << platform.block.error_message();
    ASSERT_THAT(platform.block.error_message(), testing::Not(HasSubstr("outside the job's tensors")))
        << count;
    platform.pulse_reset();
  }
  for (const uint64_t status :
       {TILESIM_VANILLA_DONE, TILESIM_VANILLA_INVALID_JOB, TILESIM_VANILLA_BUS_ERROR}) {
    EXPECT_GT(statuses[status], 5) << status;
  }
}

TEST(TlmConfig, WhatCannotWorkIsRefused) {
  const auto refusal = [](const char* architecture, const Names& settings) {
    VanillaConfig config(architecture, sc_core::SC_ZERO_TIME);
    config.settings = settings;
    return message_of<std::runtime_error>([&] { const VanillaTlm<> block("block", config); });
  };
  EXPECT_THAT(refusal("mini", {}), HasSubstr("has no array"));
  EXPECT_THAT(refusal("vanilla", {"vanilla.rows=0"}), HasSubstr("vanilla.rows"));
  EXPECT_THAT(refusal("vanilla", {"vanilla.impl=rtl"}), HasSubstr("cannot be rtl"));
  EXPECT_THAT(refusal("vanilla", {"dram.gb_per_s=1"}), HasSubstr("would have no effect"));
}

TEST(TlmConfig, AFormatOfYourOwnFollowsThoseThatAreBuiltIn) {
  const size_t built_in = all_formats().size();
  add_format({"e3m2", 6, 2, 4, Specials::none});
  EXPECT_EQ(VanillaTlmBase::format_number("e3m2"), built_in);
  EXPECT_EQ(VanillaTlmBase::format_number("bf16"), TILESIM_VANILLA_BFLOAT16);
}

}  // namespace
}  // namespace tilesim::test
