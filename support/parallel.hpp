#pragma once

#include <cstdint>
#include <functional>

namespace tilesim {

/// Limits the host threads of later parallel_for() calls. A count of 0 means one thread for each core.
void set_host_threads(int count);

/// Calls work(begin, end) on ranges that together cover [0, count). The ranges differ from run to run, so no
/// result may depend on them.
void parallel_for(int64_t count, const std::function<void(int64_t, int64_t)>& work);

}  // namespace tilesim
