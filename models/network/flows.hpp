#pragma once

#include <functional>

#include "models/network/network.hpp"

namespace tilesim {

/// Calls visit(flow, bytes) for all that a transfer sends, with each run in whole words. The messages from
/// one tile to one set of tiles come as a single flow.
void for_each_flow(const Transfer& transfer, int64_t word_bytes,
                   const std::function<void(const Flow&, int64_t)>& visit);

}  // namespace tilesim
