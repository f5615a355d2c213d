#include "support/parallel.hpp"

#include <tbb/blocked_range.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <array>
#include <exception>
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
  return arenas.try_emplace(threads, threads).first->second;
}

}  // namespace

std::exception_ptr exception_from(const std::function<void()>& work) try {
  work();
  return nullptr;
} catch (...) {
  return std::current_exception();
}

void set_host_threads(int count) { host_threads = count; }

int host_thread_count() {
  if (host_threads == 1) return 1;
  static const int cores = tbb::info::default_concurrency();
  return host_threads == 0 ? cores : std::min(host_threads, cores);
}

void parallel_for(int64_t count, const std::function<void(int64_t, int64_t)>& work, int64_t grain) {
  if (host_threads == 1 || count <= grain) {
    work(0, count);
    return;
  }
  arena_for(host_thread_count()).execute([&] {
    tbb::parallel_for(tbb::blocked_range<int64_t>(0, count, grain),
                      [&](const tbb::blocked_range<int64_t>& range) { work(range.begin(), range.end()); });
  });
}

void run_in_pipeline(size_t count, size_t most_in_flight, const std::function<void(size_t)>& prepare,
                     const std::function<void(size_t)>& use) {
  if (host_thread_count() == 1) {
    for (size_t index = 0; index < count; ++index) {
      prepare(index);
      use(index);
    }
    return;
  }
  // An error in preparing waits for its turn, so that the same one is thrown as with one thread.
  struct Item {
    size_t index = 0;
    std::exception_ptr error;
  };
  size_t next = 0;
  const auto numbered = [&](tbb::flow_control& control) {
    if (next == count) control.stop();
    return Item{next++};
  };
  const auto prepared = [&](Item item) {
    return Item{item.index, exception_from([&] { prepare(item.index); })};
  };
  const auto used = [&](const Item& item) {
    if (item.error) std::rethrow_exception(item.error);
    use(item.index);
  };
  arena_for(host_thread_count()).execute([&] {
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(most_in_flight, tbb::make_filter<void, Item>(serial_in_order, numbered) &
                                               tbb::make_filter<Item, Item>(parallel, prepared) &
                                               tbb::make_filter<Item, void>(serial_in_order, used));
  });
}

void run_both(const std::function<void()>& first, const std::function<void()>& second) {
  if (host_thread_count() == 1) {
    first();
    return second();
  }
  // If both fail, it is always the first one's error that is thrown.
  std::array<std::exception_ptr, 2> errors;
  arena_for(host_thread_count()).execute([&] {
    tbb::task_group group;
    group.run([&] { errors[1] = exception_from(second); });
    // While `first` waits for its own loops, it must not take up `second`: it may be on a small stack of
    // SystemC's.
    tbb::this_task_arena::isolate([&] { errors[0] = exception_from(first); });
    group.wait();
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tilesim
