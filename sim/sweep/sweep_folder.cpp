#include "sim/sweep/sweep_folder.hpp"

#include <atomic>
#include <future>
#include <set>

#include "support/files.hpp"
#include "support/subprocess.hpp"

namespace tilesim {

SweepFolder::SweepFolder(std::filesystem::path path) : path_(std::move(path)) {
  make_folder(path_ / "points");
}

std::optional<Outcome> SweepFolder::outcome_of(const KeyedTask& task) const {
  std::error_code error;
  return std::filesystem::exists(file_of(task), error) ? parse_outcome(read_file(file_of(task)))
                                                       : std::nullopt;
}

std::vector<const KeyedTask*> SweepFolder::pending(std::span<const KeyedTask> tasks) const {
  std::set<std::string> keys;
  std::vector<const KeyedTask*> pending;
  for (const KeyedTask& task : tasks) {
    if (keys.insert(task.key).second && outcome_of(task).value_or(Outcome()).status == "failed") {
      pending.push_back(&task);
    }
  }
  return pending;
}

void SweepFolder::run(const std::vector<const KeyedTask*>& tasks, const std::filesystem::path& working_folder,
                      int64_t jobs, const std::function<void(int64_t done)>& on_progress) const {
  const int64_t count = std::ssize(tasks);
  std::atomic<int64_t> next = 0;
  std::atomic<int64_t> done = 0;
  const auto work = [&] {
    try {
      for (int64_t index = next++; index < count; index = next++) {
        // /proc/self/exe is still this program even if a build replaces the executable during the sweep.
        const ProgramOutput output =
            run_program({"/proc/self/exe", "point"}, working_folder, to_json(tasks[index]->task));
        write_file(file_of(*tasks[index]),
                   output.succeeded ? output.text : to_json(Outcome{.reason = "its process was killed"}));
        on_progress(++done);
      }
    } catch (const Error&) {
      next = count;
      throw;
    }
  };
  on_progress(0);
  std::vector<std::future<void>> workers(std::min(jobs, count));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace tilesim
