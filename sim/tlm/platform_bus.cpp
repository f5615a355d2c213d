#include "sim/tlm/platform_bus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace tilesim {
namespace {

bool covers(const tlm::tlm_dmi& region, uint64_t address) {
  return region.get_start_address() <= address && address <= region.get_end_address();
}

/// Returns the bytes from `address` on that lie at or before `last`.
std::span<std::byte> up_to(uint64_t last, uint64_t address, std::span<std::byte> data) {
  return data.first(std::min<uint64_t>(data.size() - 1, last - address) + 1);
}

}  // namespace

PlatformBus::PlatformBus(const VanillaConfig& config, int64_t bus_bytes, const Clock& clock, Target target)
    : latency_(config.memory_latency),
      boundary_bytes_(config.boundary_bytes),
      bus_bytes_(bus_bytes),
      clock_(clock),
      target_(std::move(target)) {}

void PlatformBus::begin_job(AddressWindows windows) {
  windows_ = std::move(windows);
  forget_refusals();
}

void PlatformBus::forget_refusals() {
  for (auto& regions : regions_) {
    std::erase_if(regions, [](const auto& entry) { return entry.second.is_none_allowed(); });
  }
}

void PlatformBus::invalidate(uint64_t first, uint64_t last) {
  for (auto& regions : regions_) {
    std::erase_if(regions, [&](const auto& entry) {
      return entry.second.get_start_address() <= last && first <= entry.second.get_end_address();
    });
  }
}

void PlatformBus::cancel() {
  is_cancelled_ = true;
  cancelled_.notify();
}

MemoryBus::Answer PlatformBus::send(std::span<const DramAccess> accesses, int64_t cycle) {
  is_cancelled_ = false;
  burst_cycle_ = cycle;
  held_cycles_ = 0;
  const bool is_complete = std::all_of(accesses.begin(), accesses.end(),
                                       [&](const DramAccess& access) { return send_patch(access); });
  // The slack keeps the rounding errors of the sum from adding a cycle.
  constexpr double slack_cycles = 1e-6;
  return {cycle + whole_cycles(static_cast<double>(held_cycles_) - slack_cycles), is_complete};
}

/// What is contiguous in memory need not be so in the bank, so the patch passes through a dense copy.
bool PlatformBus::send_patch(const DramAccess& access) {
  const TransferDescriptor& patch = *access.descriptor;
  Shape shape;
  Shape in_memory;
  Shape in_bank;
  for (const TransferAxis& axis : patch.axes) {
    shape.push_back(axis.pieces.front().count);
    in_memory.push_back(access.writes ? axis.destination_stride : axis.source_stride);
    in_bank.push_back(access.writes ? axis.source_stride : axis.destination_stride);
  }
  const Shape in_copy = dense(0, shape, patch.element_bytes).strides;
  staging_.resize(delivered_bytes(patch));
  if (staging_.empty()) return true;
  std::byte* bank =
      access.local.data + (access.writes ? patch.source_address : patch.destination_address).offset;
  if (access.writes) LoopNest(shape, in_bank, in_copy, patch.element_bytes).copy(bank, staging_.data());
  const LoopNest runs(shape, in_memory, in_copy, patch.element_bytes);
  const bool is_complete = runs.all_runs(access.address, 0, [&](int64_t address, int64_t offset) {
    return send_run(access.writes, address, std::span(staging_).subspan(offset, runs.run_bytes()));
  });
  if (is_complete && !access.writes) {
    LoopNest(shape, in_copy, in_bank, patch.element_bytes).copy(staging_.data(), bank);
  }
  return is_complete;
}

bool PlatformBus::send_run(bool writes, int64_t address, std::span<std::byte> data) {
  const std::optional<uint64_t> first = windows_.to_bus({address, address + std::ssize(data)});
  if (!first) {
    fault_ = {0, "the DMA would reach outside the job's tensors"};
    return false;
  }
  for (int64_t sent = 0; sent < std::ssize(data);) {
    keep_pace();
    if (is_cancelled_) return false;
    Chunk chunk{writes, *first + sent, data.subspan(sent)};
    const tlm::tlm_dmi* grant = grant_for(chunk);
    if (grant != nullptr) {
      chunk.data = up_to(grant->get_end_address(), chunk.address, chunk.data);
    } else if (boundary_bytes_ > 0) {
      chunk.data = up_to(boundary_bytes_ - 1, chunk.address % boundary_bytes_, chunk.data);
    }
    const int64_t beats = ceil_div(sent + std::ssize(chunk.data), bus_bytes_) - ceil_div(sent, bus_bytes_);
    const std::optional<sc_core::sc_time> held =
        grant != nullptr ? copy_directly(*grant, chunk, beats * bus_bytes_) : transport(chunk);
    if (!held) return false;
    held_cycles_ += std::max<long double>(beats, clock_.cycles_in(*held));
    sent += std::ssize(chunk.data);
  }
  return true;
}

void PlatformBus::keep_pace() {
  const sc_core::sc_time due = clock_.time_at(burst_cycle_ + held_cycles_);
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  // A target that has called wait() may have let the chunk's turn pass.
  if (due < now) held_cycles_ += clock_.cycles_in(now - due);
  if (due > now && due - now > tlm::tlm_global_quantum::instance().get()) {
    sc_core::wait(due - now, cancelled_);
  }
}

const tlm::tlm_dmi* PlatformBus::grant_for(const Chunk& chunk) {
  auto& regions = regions_.at(chunk.writes ? 1 : 0);
  auto known = regions.upper_bound(chunk.address);
  if (known == regions.begin() || !covers((--known)->second, chunk.address)) {
    tlm::tlm_dmi region;
    prepare_payload(chunk);
    const bool is_granted = target_().get_direct_mem_ptr(payload_, region);
    if (!covers(region, chunk.address)) return nullptr;
    if (!is_granted || !(chunk.writes ? region.is_write_allowed() : region.is_read_allowed())) {
      region.allow_none();
    }
    known = regions.insert_or_assign(region.get_start_address(), region).first;
  }
  return known->second.is_none_allowed() ? nullptr : &known->second;
}

/// TLM-2.0 defines a grant's latencies as times for each byte.
sc_core::sc_time PlatformBus::copy_directly(const tlm::tlm_dmi& grant, const Chunk& chunk,
                                            int64_t bus_bytes) {
  void* stored = grant.get_dmi_ptr() + (chunk.address - grant.get_start_address());
  void* own = chunk.data.data();
  std::memcpy(chunk.writes ? stored : own, chunk.writes ? own : stored, chunk.data.size());
  const sc_core::sc_time byte_time = chunk.writes ? grant.get_write_latency() : grant.get_read_latency();
  return sc_core::sc_time::from_value(byte_time.value() * bus_bytes);
}

std::optional<sc_core::sc_time> PlatformBus::transport(const Chunk& chunk) {
  prepare_payload(chunk);
  sc_core::sc_time delay = clock_.until(burst_cycle_ + held_cycles_);
  const sc_core::sc_time sent = sc_core::sc_time_stamp() + delay;
  target_().b_transport(payload_, delay);
  if (is_cancelled_) return std::nullopt;
  const sc_core::sc_time round_trip = std::max(sc_core::sc_time_stamp() + delay, sent) - sent;
  const sc_core::sc_time held = std::max(round_trip, latency_) - latency_;
  if (!payload_.is_response_ok()) {
    held_cycles_ += clock_.cycles_in(held);
    fault_ = {chunk.address, fmt::format("a {} of {} bytes at {:#x} got {}", chunk.writes ? "write" : "read",
                                         chunk.data.size(), chunk.address, payload_.get_response_string())};
    return std::nullopt;
  }
  if (payload_.is_dmi_allowed()) forget_refusals();
  if (!chunk.writes) warn_if_early(round_trip);
  return held;
}

void PlatformBus::prepare_payload(const Chunk& chunk) {
  payload_.set_command(chunk.writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload_.set_address(chunk.address);
  payload_.set_data_ptr(reinterpret_cast<unsigned char*>(chunk.data.data()));
  payload_.set_data_length(chunk.data.size());
  payload_.set_streaming_width(chunk.data.size());
  payload_.set_dmi_allowed(false);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

void PlatformBus::warn_if_early(const sc_core::sc_time& round_trip) {
  if (round_trip >= latency_ || std::exchange(has_warned_, true)) return;
  const std::string message = fmt::format(
      "{}: memory answered a read in {}, but memory_latency is {}, and the cycles count that",
      sc_core::sc_get_current_process_handle().name(), round_trip.to_string(), latency_.to_string());
  SC_REPORT_WARNING(tlm_report_type, message.c_str());
}

}  // namespace tilesim
