#pragma once

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

void emit_softmax(VectorEmitter& emitter, const Reducer& reduce, const View& x, const View& y);

}  // namespace tilesim
