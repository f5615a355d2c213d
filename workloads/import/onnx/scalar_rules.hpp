// What ONNX's operators give for one element, as a model's constants are folded. Integers are exact, and
// wrap.
#pragma once

#include "workloads/graph/attributes.hpp"
#include "workloads/import/onnx/types.hpp"

namespace tilesim {

/// The node that is being read catches it, and adds its name.
class UndefinedResult : public InputError {
 public:
  using InputError::InputError;
};

/// Either is null if ONNX does not define the operator for such elements. An operator of one input gets it
/// twice.
struct ScalarRule {
  double (*on_floats)(double, double) = nullptr;
  int64_t (*on_integers)(int64_t, int64_t) = nullptr;
};

ScalarRule rule_of(Arithmetic function);

namespace scalar_rules {

extern const ScalarRule power;
/// With the sign of the divisor, and with that of the dividend.
extern const ScalarRule floored_remainder;
extern const ScalarRule truncated_remainder;
extern const ScalarRule negation;
extern const ScalarRule magnitude;

}  // namespace scalar_rules

/// The integer of this type that has the number's low bits. Refuses a uint64 that int64 cannot hold.
int64_t wrapped(const OnnxType& type, int64_t number);

}  // namespace tilesim
