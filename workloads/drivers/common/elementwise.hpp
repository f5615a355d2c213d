#pragma once

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// Each operand must have the shape of `result`, with a stride of zero where it is broadcast.
void emit_elementwise(VectorEmitter& emitter, const std::vector<View>& operands, const View& result);

}  // namespace tilesim
