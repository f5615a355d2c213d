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

/// A Port refers to a port of the top module. A default-constructed Port stands for an absent one: it ignores
/// writes and reads as 0.
class Port {
 public:
  Port() = default;
  explicit Port(const ShimPort& port);

  bool exists() const { return data_ != nullptr; }
  /// Returns the total width of all the port's elements.
  int64_t bits() const { return element_bits_ * elements_; }
  /// Returns 1 unless the port is an unpacked array.
  int64_t elements() const { return elements_; }

  /// Sets a port of at most 64 bits. The value is truncated to the port's width.
  void set(uint64_t value) const;
  uint64_t get() const;

  /// Packs the lanes from the low bits up, or one per element of an unpacked array. Other bits become zero.
  void set_lanes(std::span<const uint32_t> lanes, int lane_bits) const;

  /// Returns the bytes of a packed port, least significant first.
  std::byte* bytes() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  int64_t element_bits_ = 0;
  int64_t element_bytes_ = 0;
  int64_t elements_ = 0;
};

/// An RtlModel is an instance of a Verilated design. Inputs start as zeros, and registers as random bits.
class RtlModel {
 public:
  /// If `waveform` names a file, the model can write a waveform to it.
  explicit RtlModel(const RtlDesign& design, std::filesystem::path waveform = {});

  /// Both throw an InputError located at `where` if the design has no port of that name and direction.
  Port input(const std::string& name, const Location& where = {}) const { return port(name, true, where); }
  Port output(const std::string& name, const Location& where = {}) const { return port(name, false, where); }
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
  Port port(const std::string& name, bool is_input, const Location& where) const;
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
