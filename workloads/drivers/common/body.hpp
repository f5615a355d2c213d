#pragma once

#include <functional>

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// Reduces each row of an array, wherever its parts are. The result keeps the axes, with one entry each.
/// Unless it is needed `everywhere`, only one of the tiles that share a row gets it.
using Reducer =
    std::function<View(Function function, const View& from, const Format& format, bool everywhere)>;

/// Emits the body of an elementwise operator or a reduction, and its epilogue. All operands must have the
/// same shape, with a stride of zero where they are broadcast.
void emit_body(VectorEmitter& emitter, std::vector<View> operands, const View& result,
               const Reducer& reduce = {});

}  // namespace tilesim
