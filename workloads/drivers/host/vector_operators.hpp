#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

void emit_on_host(HostEmitter& emitter, const ElementwiseAttributes& elementwise);
void emit_on_host(HostEmitter& emitter, const ReductionAttributes& reduction);
void emit_on_host(HostEmitter& emitter, const PoolAttributes& pool);
void emit_on_host(HostEmitter& emitter, const ReindexAttributes& reindex);

}  // namespace tilesim
