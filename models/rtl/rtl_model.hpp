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

/// A port of the top module. One that is default-made stands for none: it ignores what it is given, and reads
/// as 0.
class Port {
 public:
  Port() = default;
  explicit Port(const ShimPort& port);

  bool exists() const { return data_ != nullptr; }
  /// Of all its elements.
  int64_t bits() const { return element_bits_ * elements_; }
  /// One, unless it is an unpacked array.
  int64_t elements() const { return elements_; }

  /// Of a port of at most 64 bits. It is cut to their number.
  void set(uint64_t value) const;
  uint64_t get() const;

  /// Side by side from the low bits on, or one for each element of an unpacked array. The rest is zero.
  void set_lanes(std::span<const uint32_t> lanes, int lane_bits) const;

  /// Of a packed port, lowest first.
  std::byte* bytes() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  int64_t element_bits_ = 0;
  int64_t element_bytes_ = 0;
  int64_t elements_ = 0;
};

/// An instance of a Verilated design. Its inputs start as zeros, and its registers as random bits.
class RtlModel {
 public:
  /// With a file, it can write a waveform there.
  explicit RtlModel(const RtlDesign& design, std::filesystem::path waveform = {});

  /// Refuses a name that is no port of that direction, in a message about `where`.
  Port input(const std::string& name, const Location& where = {}) const { return port(name, true, where); }
  Port output(const std::string& name, const Location& where = {}) const { return port(name, false, where); }
  Names input_names() const;

  /// Lets the outputs follow the inputs, with the clock low.
  void settle(const Port& clock);
  void raise(const Port& clock);
  /// Either port may be none.
  void reset(const Port& clock, const Port& reset, bool is_active_low);

  int64_t cycle() const { return cycle_; }
  /// Begins the waveform a while before this cycle.
  void trace_up_to(int64_t cycle);

 private:
  Port port(const std::string& name, bool is_input, const Location& where) const;
  void evaluate();

  std::string top_;
  std::filesystem::path waveform_;
  std::filesystem::path start_folder_;  ///< Until its initial blocks have run.
  std::unique_ptr<Shim> shim_;
  std::vector<ShimPort> ports_;
  int64_t cycle_ = 0;
  int64_t first_traced_cycle_ = -1;
};

/// The design has failed in the cycle that it is in. Whoever drives it makes a Mismatch of this.
struct RtlFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tilesim
