#pragma once

#include "workloads/import/onnx/node.hpp"

namespace tilesim {

/// PyTorch exports an embedding bag as a loop that reduces a run of rows for each bag. If the parts are the
/// results of such a loop, this adds a few operators that compute all of them at once, as [bags, features].
std::optional<ValueId> all_bags_at_once(NodeReader& reader, const std::vector<ValueId>& parts);

}  // namespace tilesim
