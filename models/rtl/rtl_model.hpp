#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "models/rtl/verilate.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tilesim {

/// A Port refers to a port of the top module, or to a range of its bits. A default-constructed Port stands
/// for an absent one: it ignores writes and reads as 0.
class Port {
 public:
  Port() = default;
  Port(std::byte* data, int64_t first_bit, int64_t bits) : data_(data), first_bit_(first_bit), bits_(bits) {}

  int64_t bits() const { return bits_; }
  Port slice(int64_t first_bit, int64_t bits) const { return {data_, first_bit_ + first_bit, bits}; }
  bool overlaps(const Port& other) const {
    return data_ == other.data_ && first_bit_ < other.first_bit_ + other.bits_ &&
           other.first_bit_ < first_bit_ + bits_;
  }

  /// Both concern at most the lowest 64 bits. A value is truncated to the port's width.
  void set(uint64_t value) const;
  uint64_t get() const;

  /// Returns the whole bytes of a port that is no slice, least significant first.
  std::span<std::byte> bytes() const { return {data_, static_cast<size_t>(bits_ / 8)}; }

 private:
  std::byte* data_ = nullptr;
  int64_t first_bit_ = 0;
  int64_t bits_ = 0;
};

/// An RtlModel is an instance of a Verilated design. Inputs start as zeros, and registers as random bits.
class RtlModel {
 public:
  /// If `waveform` names a file, the model can write a waveform to it.
  explicit RtlModel(const RtlDesign& design, std::filesystem::path waveform = {});

  /// Returns the elements of an unpacked array, or else the one port. Throws an InputError located at `where`
  /// if the design has no port of that name and direction.
  std::vector<Port> elements(const std::string& name, bool is_input, const Location& where = {}) const;
  Port input(const std::string& name) const { return elements(name, true).front(); }
  Port output(const std::string& name) const { return elements(name, false).front(); }
  Names input_names() const;

  /// Evaluates the design with the clock low, so that the outputs follow the inputs.
  void settle(const Port& clock);
  void raise(const Port& clock);
  /// Resets the design. Either port may be absent.
  void reset(const Port& clock, const Port& reset, bool is_active_low);

  int64_t cycle() const { return cycle_; }
  /// Makes the waveform begin shortly before `cycle`.
  void trace_up_to(int64_t cycle);

 private:
  void evaluate();

  std::string top_;
  std::filesystem::path waveform_;
  std::filesystem::path start_folder_;  ///< The initial blocks run in this folder. It is cleared afterwards.
  std::unique_ptr<Shim> shim_;
  std::vector<ShimPort> ports_;
  int64_t cycle_ = 0;
  int64_t first_traced_cycle_ = -1;
};

/// An RtlFailure means that the design failed in its current cycle. The caller turns it into a Mismatch.
struct RtlFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tilesim
