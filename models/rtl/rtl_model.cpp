#include "models/rtl/rtl_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/files.hpp"

namespace tilesim {
namespace {

/// Returns the bytes in which Verilator stores a value of this width.
int64_t storage_bytes(int64_t bits) {
  return bits > 64 ? 4 * ceil_div(bits, 32)
                   : static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(ceil_div(bits, 8))));
}

}  // namespace

void Port::set(uint64_t value) const {
  for (int64_t bit = first_bit_, end = bit + std::min<int64_t>(bits_, 64); bit < end;) {
    const int64_t count = std::min(8 - bit % 8, end - bit);
    const auto mask = static_cast<std::byte>(((1U << count) - 1) << (bit % 8));
    data_[bit / 8] = (data_[bit / 8] & ~mask) | (static_cast<std::byte>(value << (bit % 8)) & mask);
    value >>= count;
    bit += count;
  }
}

uint64_t Port::get() const {
  uint64_t value = 0;
  for (int64_t done = 0, end = std::min<int64_t>(bits_, 64); done < end;) {
    const int64_t bit = first_bit_ + done;
    const int64_t count = std::min(8 - bit % 8, end - done);
    value |= (static_cast<uint64_t>(data_[bit / 8]) >> (bit % 8) & ((1U << count) - 1)) << done;
    done += count;
  }
  return value;
}

RtlModel::RtlModel(const RtlDesign& design, std::filesystem::path waveform)
    : top_(design.top),
      waveform_(std::move(waveform)),
      start_folder_(design.folder),
      shim_(verilate(design, !waveform_.empty())()) {
  for (const ShimPort* port = shim_->ports(); port->name != nullptr; ++port) {
    if (ports_.emplace_back(*port).is_input) std::memset(port->data, 0, port->bytes);
  }
}

std::vector<Port> RtlModel::elements(const std::string& name, bool is_input, const Location& where) const {
  Names names;
  for (const ShimPort& port : ports_) {
    if (port.is_input != is_input || names.emplace_back(port.name) != name) continue;
    std::vector<Port> elements;
    for (size_t offset = 0; offset < port.bytes; offset += storage_bytes(port.bits)) {
      elements.emplace_back(static_cast<std::byte*>(port.data) + offset, 0, port.bits);
    }
    return elements;
  }
  throw InputError(
      where, unknown_name_message(fmt::format("{} of {}", is_input ? "input" : "output", top_), name, names));
}

Names RtlModel::input_names() const {
  Names names;
  for (const ShimPort& port : ports_) {
    if (port.is_input) names.emplace_back(port.name);
  }
  return names;
}

void RtlModel::evaluate() {
  std::filesystem::path working_folder;
  if (!start_folder_.empty()) {
    working_folder = std::filesystem::current_path();
    std::filesystem::current_path(std::exchange(start_folder_, {}));
  }
  const char* failure = shim_->evaluate();
  if (!working_folder.empty()) std::filesystem::current_path(working_folder);
  if (failure == nullptr) return;
  const std::string_view line = split(failure, '\n').front();
  // The message's timestamp is dropped, because it counts evaluations rather than cycles.
  throw RtlFailure(
      fmt::format("it stopped itself: {}", line.substr(line.starts_with('[') ? line.find("] ") + 2 : 0)));
}

void RtlModel::settle(const Port& clock) {
  if (cycle_ == first_traced_cycle_) {
    first_traced_cycle_ = -1;
    shim_->trace(waveform_.c_str());
  }
  clock.set(0);
  evaluate();
}

void RtlModel::raise(const Port& clock) {
  clock.set(1);
  evaluate();
  ++cycle_;
}

void RtlModel::reset(const Port& clock, const Port& reset, bool is_active_low) {
  constexpr int cycles = 8;
  // The reset starts inactive, because an asynchronous reset needs an edge.
  reset.set(is_active_low ? 1 : 0);
  evaluate();
  reset.set(is_active_low ? 0 : 1);
  for (int i = 0; i < cycles; ++i) {
    settle(clock);
    raise(clock);
  }
  reset.set(is_active_low ? 1 : 0);
  cycle_ = 0;
}

void RtlModel::trace_up_to(int64_t cycle) {
  constexpr int64_t traced_cycles = 200;
  first_traced_cycle_ = std::max(cycle - traced_cycles, cycle_);
  // Create the file now, because Verilator would not report a file that it cannot write.
  write_file(waveform_, "");
}

}  // namespace tilesim
