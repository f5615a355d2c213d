#pragma once

#include "workloads/drivers/vector/writer.hpp"

namespace tilesim {

void write_softmax(VectorWriter& writer, const Folder& fold, const View& x, const View& y);

}  // namespace tilesim
