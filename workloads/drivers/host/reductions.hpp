#pragma once

#include "workloads/drivers/host/view.hpp"

namespace tilesim {

void write_pool(HostWriter& writer, const PoolAttributes& pool);
void write_mean(HostWriter& writer, const MeanAttributes& mean);

}  // namespace tilesim
