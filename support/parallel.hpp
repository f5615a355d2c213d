#pragma once

#include <cstdint>
#include <exception>
#include <functional>

namespace tilesim {

/// Limits the host threads of later parallel_for() calls. A count of 0 means one thread for each core.
void set_host_threads(int count);
int host_thread_count();

/// Calls work(begin, end) on ranges that together cover [0, count). The ranges differ from run to run, so no
/// result may depend on them. A range of `grain` or fewer is not worth splitting.
void parallel_for(int64_t count, const std::function<void(int64_t, int64_t)>& work, int64_t grain = 1);

/// Returns what the work throws, so that it can be thrown later, or on another thread.
std::exception_ptr exception_from(const std::function<void()>& work);

/// Runs both, at the same time if there is a thread to spare. The first runs on the calling thread.
void run_both(const std::function<void()>& first, const std::function<void()>& second);

/// Calls prepare(index) and then use(index) for each index below `count`. The uses come one by one and in
/// order, on any thread. Meanwhile spare threads prepare the next indices, up to `most_in_flight` with the
/// one in use.
void run_in_pipeline(size_t count, size_t most_in_flight, const std::function<void(size_t)>& prepare,
                     const std::function<void(size_t)>& use);

/// Calls work(begin, end) as parallel_for() does, for a loop that spends a nanosecond or so on each index.
inline void parallel_for_elements(int64_t count, const std::function<void(int64_t, int64_t)>& work) {
  parallel_for(count, work, 1 << 14);
}

}  // namespace tilesim
