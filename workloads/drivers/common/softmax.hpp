#pragma once

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

void write_softmax(VectorWriter& writer, const Folder& fold, const View& x, const View& y);

}  // namespace tilesim
