#include "support/parallel.hpp"

#include <tbb/blocked_range.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace tilesim {
namespace {

int host_threads = 0;

}  // namespace

void set_host_threads(int count) { host_threads = count; }

void parallel_for(int64_t count, const std::function<void(int64_t, int64_t)>& work) {
  if (host_threads == 1 || count <= 1) {
    work(0, count);
    return;
  }
  const int cores = tbb::info::default_concurrency();
  tbb::task_arena arena(host_threads == 0 ? cores : std::min(host_threads, cores));
  arena.execute([&] {
    tbb::parallel_for(tbb::blocked_range<int64_t>(0, count),
                      [&](const tbb::blocked_range<int64_t>& range) { work(range.begin(), range.end()); });
  });
}

}  // namespace tilesim
