#pragma once

#include <functional>

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// A reducer reduces each row of a tensor, however it is sharded. The reduced axes remain, with extent 1.
/// Unless `everywhere` is set, only one of the tiles that hold parts of a row receives its result.
using Reducer =
    std::function<View(Function function, const View& from, const Format& format, bool everywhere)>;

/// Emits the body of an elementwise operator or a reduction, and its epilogue. All operands must have the
/// same shape, with a stride of zero where they are broadcast.
void emit_body(VectorEmitter& emitter, std::vector<View> operands, const View& result,
               const Reducer& reduce = {});

}  // namespace tilesim
