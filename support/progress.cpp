#include "support/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

namespace tilesim {
namespace {

struct Progress {
  std::string_view stage = "reading";
  int64_t done = 0;
  int64_t total = 0;
};

std::mutex bar_mutex;
Progress progress;

void draw(const std::string& line) { std::fputs(fmt::format("\r{:<64}\r", line).c_str(), stderr); }

std::string line_at(double seconds) {
  constexpr int64_t width = 24;
  const int64_t filled = std::min(width * progress.done / std::max<int64_t>(progress.total, 1), width);
  const std::string count = progress.total > 0 ? fmt::format("{}/{}  ", progress.done, progress.total) : "";
  return fmt::format("{:<11} [{:<{}}] {}{:.0f} s", progress.stage, std::string(filled, '#'), width, count,
                     seconds);
}

/// Runs on its own thread, because one step of the work may take many seconds.
void paint(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::condition_variable_any stopped;
  std::unique_lock lock(bar_mutex);
  bool has_drawn = false;
  while (!stopped.wait_for(lock, stop, has_drawn ? 100ms : 1000ms, [&] { return stop.stop_requested(); })) {
    draw(line_at(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()));
    has_drawn = true;
  }
  if (has_drawn) draw("");
}

}  // namespace

void report_progress(std::string_view stage, int64_t done, int64_t total) {
  const std::lock_guard lock(bar_mutex);
  progress = {stage, done, total};
}

ProgressBar::ProgressBar() {
  if (isatty(STDERR_FILENO) != 0) painter_ = std::jthread(paint);
}

}  // namespace tilesim
