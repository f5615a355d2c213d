#pragma once

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// The mean or the maximum. y has all of x's axes.
void emit_reduction(VectorEmitter& emitter, const Reducer& reduce, const View& x, const View& y);

}  // namespace tilesim
