#pragma once

#include "workloads/drivers/host/view.hpp"

namespace tilesim {

void write_softmax(HostWriter& writer, const SoftmaxAttributes& softmax);

}  // namespace tilesim
