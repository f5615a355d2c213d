// A tiling has no transfers until it is lowered. A few of their flows tell how far its operands must travel.
#pragma once

#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

// Each function returns the busiest link's cycles for each byte sent, when the work is split into these
// parts.

double fetch_cycles_per_byte(const Architecture& arch, const Network& network, const Source& source,
                             const AxisCounts& parts);
/// The tiles that share the input channels exchange their partial sums.
double reduction_cycles_per_byte(const MatrixProblem& problem, const AxisCounts& parts);
double store_cycles_per_byte(const MatrixProblem& problem, const AxisCounts& parts);

}  // namespace tilesim
