#include "sim/tlm/tilesim_vanilla_tlm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "models/arch/loader.hpp"
#include "models/vanilla/sequencer.hpp"
#include "sim/tlm/platform_bus.hpp"
#include "sim/tlm/register_file.hpp"

namespace tilesim {
namespace {

static_assert(std::endian::native == std::endian::little, "payloads are copied to registers as they are");

/// The resolution is a power of ten, which its value in seconds is not quite.
long double ticks_per_second() {
  return std::pow(10.0L, -std::round(std::log10(sc_core::sc_get_time_resolution().to_seconds())));
}

Architecture block_architecture(const VanillaConfig& config) {
  Architecture arch = load_architecture(config.architecture, config.settings);
  if (!arch.has_array) throw InputError(arch.name + " has no array");
  if (arch.array.is_rtl()) throw InputError("the TLM block runs the model, so vanilla.impl cannot be rtl");
  for (const std::string& setting : config.settings) {
    if (setting.starts_with("vanilla.") || setting.starts_with("clock_mhz")) continue;
    throw InputError(fmt::format(
        "'{}' would have no effect: the TLM block has only clock_mhz and the keys under vanilla", setting));
  }
  for (const std::string& warning : arch.warnings) SC_REPORT_WARNING(tlm_report_type, warning.c_str());
  arch.dram.latency_ns = static_cast<double>(config.memory_latency.value() * 1e9L / ticks_per_second());
  return arch;
}

/// Returns the error for an access that no register takes, whatever the block's state is.
std::optional<tlm::tlm_response_status> malformed(const tlm::tlm_generic_payload& payload) {
  const unsigned length = payload.get_data_length();
  if ((length != 4 && length != 8) || payload.get_streaming_width() < length) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  if (payload.get_address() % length != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (const unsigned char* enables = payload.get_byte_enable_ptr()) {
    const unsigned count = std::min(payload.get_byte_enable_length(), length);
    if (count == 0 || std::count(enables, enables + count, TLM_BYTE_ENABLED) != count) {
      return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    }
  }
  if (payload.get_data_ptr() == nullptr && (payload.is_read() || payload.is_write())) {
    return tlm::TLM_GENERIC_ERROR_RESPONSE;
  }
  return std::nullopt;
}

/// A lane is some bytes of one register.
struct RegisterLane {
  uint64_t address;
  uint64_t shift_bits;
  unsigned bytes;

  RegisterLane(uint64_t byte_address, unsigned length)
      : address(byte_address / register_bytes * register_bytes),
        shift_bits(byte_address % register_bytes * 8),
        bytes(length) {}

  void read(const RegisterFile& registers, unsigned char* data) const {
    const uint64_t value = registers.read(address).value() >> shift_bits;
    std::memcpy(data, &value, bytes);
  }

  RegisterFile::Write write(RegisterFile& registers, const unsigned char* data) const {
    uint64_t value = 0;
    std::memcpy(&value, data, bytes);
    return registers.write(address, value << shift_bits, ~uint64_t{0} >> (64 - 8 * bytes) << shift_bits);
  }
};

}  // namespace

/// Joins the registers, the sequencer and the platform's bus, and drives the interrupt.
class VanillaDevice : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(VanillaDevice);

  VanillaDevice(const sc_core::sc_module_name& name, VanillaTlmBase& block, const VanillaConfig& config,
                Architecture arch)
      : sc_module(name),
        block_(block),
        arch_(std::move(arch)),
        clock_(ticks_per_second() / (arch_.clock_mhz * 1e6L)),
        registers_(arch_.array),
        bus_(
            config, arch_.array.bus_bytes, clock_, [&block]() -> auto& { return block.memory_interface(); }),
        sequencer_("sequencer", arch_, clock_, bus_, counters_) {
    SC_METHOD(begin_job);
    sensitive << started_;
    dont_initialize();
    SC_METHOD(end_job);
    sensitive << sequencer_.done();
    dont_initialize();
    SC_METHOD(clear);
    sensitive << block.reset.pos();
    dont_initialize();
    SC_METHOD(drive_interrupt);
    sensitive << changed_;
  }

  /// An access takes a cycle, and at least a tick, so that time passes for software that polls.
  tlm::tlm_response_status access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    delay += std::max(clock_.time_at(1), sc_core::sc_get_time_resolution());
    if (const auto error = malformed(payload)) return *error;
    const RegisterLane lane(payload.get_address(), payload.get_data_length());
    if (!registers_.read(lane.address)) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    if (payload.is_read()) lane.read(registers_, payload.get_data_ptr());
    if (!payload.is_write()) return tlm::TLM_OK_RESPONSE;
    if (block_.reset.read()) return tlm::TLM_COMMAND_ERROR_RESPONSE;
    return respond_to(lane.write(registers_, payload.get_data_ptr()), delay);
  }

  /// Returns false if a debugger may not touch the byte. It may write only what has no side effect.
  bool access_byte(bool writes, uint64_t address, unsigned char* data) {
    const RegisterLane lane(address, 1);
    if (writes) {
      return RegisterFile::is_job_register(lane.address) &&
             lane.write(registers_, data) == RegisterFile::Write::done;
    }
    if (!registers_.read(lane.address)) return false;
    lane.read(registers_, data);
    return true;
  }

  PlatformBus& bus() { return bus_; }
  double clock_mhz() const { return arch_.clock_mhz; }
  const std::string& error_message() const { return error_message_; }

 private:
  tlm::tlm_response_status respond_to(RegisterFile::Write write, const sc_core::sc_time& delay) {
    switch (write) {
      case RegisterFile::Write::refused:
        return tlm::TLM_COMMAND_ERROR_RESPONSE;
      case RegisterFile::Write::bad_value:
        return tlm::TLM_GENERIC_ERROR_RESPONSE;
      case RegisterFile::Write::starts_job:
        error_message_.clear();
        started_.notify(delay);
        break;
      case RegisterFile::Write::done:
        break;
    }
    changed_.notify(sc_core::SC_ZERO_TIME);
    return tlm::TLM_OK_RESPONSE;
  }

  void begin_job() {
    // A reset may have come earlier in this delta cycle.
    if (!registers_.is_running()) return;
    try {
      CheckedJob checked = checked_job(arch_, registers_.take_job());
      counters_ = {};
      bus_.begin_job(std::move(checked.windows));
      sequencer_.start(std::move(checked.job));
    } catch (const InputError& error) {
      finish({TILESIM_VANILLA_INVALID_JOB}, error.what());
    } catch (const std::exception& error) {
      finish({TILESIM_VANILLA_MODEL_ERROR}, error.what());
    }
  }

  void end_job() {
    if (!registers_.is_running()) return;
    try {
      sequencer_.rethrow_failure();
    } catch (const std::exception& error) {
      return finish({TILESIM_VANILLA_MODEL_ERROR}, error.what());
    }
    if (sequencer_.had_bus_error()) {
      return finish({TILESIM_VANILLA_BUS_ERROR, 0, bus_.fault().address}, bus_.fault().message);
    }
    finish({TILESIM_VANILLA_DONE, static_cast<uint64_t>(counters_.cycles)}, "");
  }

  void finish(const RegisterFile::Outcome& outcome, const std::string& error) {
    registers_.end_job(outcome);
    error_message_ = error;
    changed_.notify();
    if (error.empty()) return;
    SC_REPORT_WARNING(tlm_report_type, fmt::format("{}: the job failed: {}", block_.name(), error).c_str());
  }

  void clear() {
    started_.cancel();
    sequencer_.cancel();
    registers_ = RegisterFile(arch_.array);
    error_message_.clear();
    changed_.notify();
  }

  /// Only this process writes the port, because a signal may have only one writer.
  void drive_interrupt() { block_.interrupt.write(registers_.interrupts()); }

  VanillaTlmBase& block_;
  Architecture arch_;
  Clock clock_;
  RegisterFile registers_;
  ArrayCounters counters_;
  PlatformBus bus_;
  Sequencer sequencer_;
  std::string error_message_;
  sc_core::sc_event started_;
  sc_core::sc_event changed_;
};

VanillaTlmBase::VanillaTlmBase(const sc_core::sc_module_name& name, const VanillaConfig& config)
    : sc_module(name) {
  Architecture arch = block_architecture(config);
  device_ = std::make_unique<VanillaDevice>("device", *this, config, std::move(arch));
}

VanillaTlmBase::~VanillaTlmBase() = default;

double VanillaTlmBase::clock_mhz() const { return device_->clock_mhz(); }

const std::string& VanillaTlmBase::error_message() const { return device_->error_message(); }

uint64_t VanillaTlmBase::format_number(const std::string& name) { return number_of(&format_named(name, {})); }

void VanillaTlmBase::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(device_->access(payload, delay));
}

unsigned VanillaTlmBase::transport_dbg(tlm::tlm_generic_payload& payload) {
  if (!payload.is_read() && !payload.is_write()) return 0;
  unsigned count = 0;
  while (count < payload.get_data_length() &&
         device_->access_byte(payload.is_write(), payload.get_address() + count,
                              payload.get_data_ptr() + count)) {
    ++count;
  }
  return count;
}

void VanillaTlmBase::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  device_->bus().invalidate(first, last);
}

}  // namespace tilesim
