// An engine works through a queue in order, and events order the work of different engines.
#pragma once

#include <functional>
#include <systemc>
#include <vector>

#include "isa/program.hpp"
#include "models/cost/breakdown.hpp"
#include "models/cost/timeline.hpp"

namespace tilesim {

class Engine;

/// An event happens once, when it has received all the signals that it expects.
struct Event {
  int64_t missing_signals = 1;
  Breakdown path;  ///< The event keeps the critical path of the last engine to signal it.
  std::vector<Engine*> waiters;
  std::function<void()> on_happening;
};

struct QueueEntry {
  enum class Kind { run, signal, wait };

  Kind kind;
  uint32_t instruction;
  Event* event = nullptr;
};

/// All engines share this record of the section that is running.
struct RunningSection {
  const Section* section = nullptr;
  int64_t start_cycle = 0;
  Timeline* timeline = nullptr;
};

/// An engine runs ahead of SystemC time, and lets that time catch up only before it signals or waits. It
/// is a spawned process, and so can be added while the simulation is under way.
class Engine {
 public:
  virtual ~Engine() = default;

  void clear();
  void push(const QueueEntry& entry) { queue_.push_back(entry); }
  /// Wakes an idle engine, which would not otherwise notice newly pushed entries.
  void start();

  /// Returns the critical path from the start of the section to where the engine is.
  const Breakdown& path() const { return path_; }
  /// Returns the instruction that the engine has yet to get past, if it has not finished.
  std::optional<size_t> unfinished_instruction() const;

 protected:
  /// If the engine is still busy when an event that it waits for happens, the delay counts as `activity`.
  Engine(const RunningSection& running, Activity activity, int32_t track);

  /// Returns false if the instruction can never finish.
  virtual bool run(uint32_t instruction) = 0;

  /// An engine that stands for several alike has a track for each.
  const std::vector<int32_t>& tracks() const { return tracks_; }
  void set_tracks(std::vector<int32_t> tracks) { tracks_ = std::move(tracks); }

  const Section& section() const { return *running_.section; }
  /// Keeps the engine busy, on the critical path and on its track of the timeline.
  void spend(Activity activity, int64_t cycles, std::string_view name);
  /// Adds a span to another track of the timeline.
  void record(const Timeline::Span& span) const;
  /// Only operators count, as they do in a run's cycles.
  void record(const std::vector<LinkUse>& links) const;

 private:
  void advance();
  bool perform(const QueueEntry& entry);
  void book(Activity activity, int64_t cycles, std::string_view name);

  const RunningSection& running_;
  Activity activity_;
  std::vector<int32_t> tracks_;
  std::vector<QueueEntry> queue_;
  size_t position_ = 0;
  int64_t cycles_ahead_ = 0;
  bool is_idle_ = true;
  Breakdown path_;
  sc_core::sc_event wake_;
};

}  // namespace tilesim
