// Provides what the rows of the elementwise operators are written with.
#pragma once

#include "workloads/ops/element.hpp"

namespace tilesim {

using Words = std::vector<std::string_view>;

/// The device computes `expression`, and `on_floats` defines the result that it should give.
inline OpDefinition elementwise(std::string_view name, Words operands, std::vector<Parameter> parameters,
                                ScalarOperand (*expression)(Element&), ScalarFunction<double> on_floats) {
  return {name,
          ElementwiseAttributes(),
          std::move(operands),
          std::move(parameters),
          one_map(expression),
          std::move(on_floats)};
}

inline OpDefinition folding(OpDefinition definition) {
  definition.folds = true;
  return definition;
}

template <Function function>
ScalarOperand of_one(Element& e) {
  return e.once(function, {e[0]});
}

std::vector<OpDefinition> arithmetic_definitions();
std::vector<OpDefinition> logic_definitions();
std::vector<OpDefinition> function_definitions();
std::vector<OpDefinition> activation_definitions();

}  // namespace tilesim
