// Between tilesim and a Verilated model, which is compiled with shim.cpp into a library at run time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilesim {

struct ShimPort {
  const char* name;
  bool is_input;
  int bits;  ///< Of one element, if the port is an unpacked array.
  void* data;
  size_t bytes;
};

class Shim {
 public:
  virtual ~Shim() = default;

  /// The last has no name.
  virtual const ShimPort* ports() = 0;
  /// Null, or what a failed assertion, $stop or $finish printed.
  virtual const char* evaluate() = 0;
  /// From here on each evaluation is written, if the model was Verilated for that.
  virtual void trace(const char* file) = 0;
};

}  // namespace tilesim

extern "C" [[gnu::visibility("default")]] tilesim::Shim* tilesim_make_shim(int seed);

/// Verilator prints through this, which keeps it off stdout.
extern "C" int tilesim_shim_printf(const char* format, ...);
