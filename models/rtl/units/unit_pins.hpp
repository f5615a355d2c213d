#pragma once

#include "models/rtl/units/unit_case.hpp"
#include "models/rtl/units/wiring.hpp"

namespace tilesim {

/// Holds a unit's ports by role.
class UnitPins {
 public:
  /// Drives the constant inputs. Refuses a port of the wrong width, and an input that nothing would drive.
  UnitPins(const RtlUnit& unit, const RtlModel& model);

  void drive(const UnitCase& task) const;
  /// Reads the outputs as the answer to this case.
  Answer answer(const UnitCase& task) const;

  Port clock, reset;
  Signal in_valid, in_ready, out_valid, out_ready;

 private:
  Signal role(const std::string& name, bool is_input, int64_t fewest_bits = 1, int64_t most_bits = 1);
  Port single(const std::string& name);
  /// Only padded lanes may be wider than the shape says.
  Signal lanes(const std::string& name, bool is_input, const LaneShape& shape, bool is_padded = false);
  template <class T>
  Signal selector(const Setting<T>& setting);
  void connect_data();

  /// Returns the code as a lane of any width carries it.
  uint64_t padded(const Format& format, uint32_t code) const;
  void drive_codes(const Signal& lanes, const Format& format, std::span<const uint32_t> codes) const;

  const RtlUnit& unit_;
  Wiring wiring_;
  Signal a_, b_, c_, a_scales_, b_scales_, count_, log2_scale_, check_;
  Signal result_, result_scales_, fault_, flags_;
  std::array<Signal, flag_roles.size()> single_flags_;
  Signal format_, weight_format_, partials_, result_format_, rounding_, overflow_;
};

}  // namespace tilesim
