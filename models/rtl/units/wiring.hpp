#pragma once

#include <vector>

#include "models/rtl/rtl_model.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// A signal is the ports or slices that one entry of a unit file names. A role that the unit lacks has none.
struct Signal {
  std::vector<Port> parts;

  bool exists() const { return !parts.empty(); }
  /// Gives every part the same value.
  void set(uint64_t value) const {
    for (const Port& part : parts) part.set(value);
  }
  uint64_t get() const { return exists() ? parts.front().get() : 0; }
};

/// Connects the names in a unit file to a design, and sees to it that each bit of each input has one driver.
/// A name is `port`, `port[7]` or `port[15:8]`, where an unpacked port's element comes first. Every function
/// throws an InputError that is located at the name.
class Wiring {
 public:
  Wiring(const RtlModel& model, std::string top) : model_(model), top_(std::move(top)) {}

  /// Returns a signal whose parts each have from `fewest_bits` to `most_bits`. Only an input may have
  /// several.
  Signal whole(const Yaml& names, bool is_input, int64_t fewest_bits, int64_t most_bits);
  /// Returns a part for each lane: those that are named, or the equal slices of one port.
  Signal lanes(const Yaml& names, bool is_input, int64_t count, int64_t fewest_bits, int64_t most_bits);
  /// Drives the input that is the entry's key with the entry's number, or with `ones`.
  void drive_constant(const Yaml& entry);
  /// Refuses an input that is not wholly driven. The error is located at `where`.
  void check_all_driven(const Yaml& where) const;

 private:
  std::vector<Port> ports_named(const Yaml& name, bool is_input) const;
  Signal connect(const Yaml& names, bool is_input);
  bool is_driven(const Port& port) const;

  const RtlModel& model_;
  std::string top_;
  std::vector<Port> driven_;
};

}  // namespace tilesim
