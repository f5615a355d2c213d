#pragma once

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// The mean or the maximum. y has all of x's axes.
void write_reduction(VectorWriter& writer, const Folder& fold, const View& x, const View& y);

}  // namespace tilesim
