#include "support/parallel.hpp"

#include <tbb/blocked_range.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace tilesim {
namespace {

int host_threads = 0;

/// Arenas are cached, because a new one takes longer to get its threads than a small operator takes to run.
tbb::task_arena& arena_for(int threads) {
  static std::mutex arenas_mutex;
  static std::map<int, tbb::task_arena> arenas;
  const std::lock_guard lock(arenas_mutex);
  const int cores = tbb::info::default_concurrency();
  return arenas.try_emplace(threads, threads == 0 ? cores : std::min(threads, cores)).first->second;
}

}  // namespace

void set_host_threads(int count) { host_threads = count; }

void parallel_for(int64_t count, const std::function<void(int64_t, int64_t)>& work) {
  if (host_threads == 1 || count <= 1) {
    work(0, count);
    return;
  }
  arena_for(host_threads).execute([&] {
    tbb::parallel_for(tbb::blocked_range<int64_t>(0, count),
                      [&](const tbb::blocked_range<int64_t>& range) { work(range.begin(), range.end()); });
  });
}

}  // namespace tilesim
