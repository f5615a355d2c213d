// The shim connects tilesim to a Verilated model, which is compiled with shim.cpp into a library at run time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilesim {

struct ShimPort {
  const char* name;
  bool is_input;
  int bits;  ///< For an unpacked array, this is the width of one element.
  void* data;
  size_t bytes;
};

class Shim {
 public:
  virtual ~Shim() = default;

  /// Returns an array of the ports, which ends with an entry whose name is null.
  virtual const ShimPort* ports() = 0;
  /// Returns null on success, or else the text that a failed assertion, $stop or $finish printed.
  virtual const char* evaluate() = 0;
  /// Writes every later evaluation to `file`, if the model was Verilated with tracing.
  virtual void trace(const char* file) = 0;
};

}  // namespace tilesim

extern "C" [[gnu::visibility("default")]] tilesim::Shim* tilesim_make_shim();

/// Verilator prints through this function, which keeps the output off stdout.
extern "C" int tilesim_shim_printf(const char* format, ...);
