#pragma once

#include "models/rtl/rtl_model.hpp"
#include "models/rtl/units/unit_case.hpp"

namespace tilesim {

/// Holds a unit's ports by role. A role that the unit lacks gets an absent Port.
class UnitPins {
 public:
  /// Drives the constant inputs. Refuses a port of the wrong width, and an input that nothing would drive.
  UnitPins(const RtlUnit& unit, const RtlModel& model);

  void drive(const UnitCase& task) const;
  Answer answer() const { return {static_cast<uint32_t>(result_.get()), fault_.get() != 0}; }

  Port clock, reset, in_valid, in_ready, out_valid, out_ready;

 private:
  /// Looks up a port, whose width must be between `fewest_bits` and `most_bits`.
  Port connect(const Yaml& name, bool is_input, int64_t fewest_bits, int64_t most_bits = 64);
  Port role(const std::string& name, bool is_input, int64_t fewest_bits = 1, int64_t most_bits = 1);
  Port operands(const std::string& name, int64_t fewest_bits, int64_t most_bits);
  template <class T>
  Port selector(const Setting<T>& setting);
  void connect_data();

  const RtlUnit& unit_;
  const RtlModel& model_;
  Names driven_;
  Port a_, b_, c_, count_, log2_scale_, check_, result_, fault_;
  Port format_, weight_format_, partials_, result_format_, rounding_, overflow_;
};

}  // namespace tilesim
