#include "models/tile/engine.hpp"

#include <sysc/kernel/sc_spawn.h>

#include "models/memory/clock.hpp"

namespace tilesim {

Engine::Engine(const RunningSection& running, Activity activity, int32_t track)
    : running_(running), activity_(activity), tracks_{track} {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.set_sensitivity(&wake_);
  options.dont_initialize();
  sc_core::sc_spawn([this] { advance(); }, nullptr, &options);
}

void Engine::clear() {
  queue_.clear();
  position_ = 0;
  path_ = {};
}

void Engine::start() {
  if (position_ < queue_.size() && std::exchange(is_idle_, false)) wake_.notify(sc_core::SC_ZERO_TIME);
}

std::optional<size_t> Engine::unfinished_instruction() const {
  return position_ < queue_.size() ? std::optional(queue_[position_].instruction) : std::nullopt;
}

void Engine::spend(Activity activity, int64_t cycles, std::string_view name) {
  book(activity, cycles, name);
  cycles_ahead_ += cycles;
}

void Engine::record(const Timeline::Span& span) const {
  if (running_.timeline != nullptr) running_.timeline->add(span);
}

void Engine::record(const std::vector<LinkUse>& links) const {
  if (running_.timeline != nullptr && section().is_operator()) running_.timeline->add(links);
}

void Engine::book(Activity activity, int64_t cycles, std::string_view name) {
  for (size_t index = 0; running_.timeline != nullptr && index < tracks_.size(); ++index) {
    record(Timeline::Span{tracks_[index], name, running_.start_cycle + path_.total(), cycles});
  }
  path_[activity] += cycles;
}

void Engine::advance() {
  for (; position_ < queue_.size(); ++position_) {
    const QueueEntry entry = queue_[position_];
    if (entry.kind != QueueEntry::Kind::run && cycles_ahead_ > 0) break;
    if (!perform(entry)) return;
  }
  is_idle_ = cycles_ahead_ == 0;
  if (!is_idle_) wake_.notify(time_of(std::exchange(cycles_ahead_, 0)));
}

bool Engine::perform(const QueueEntry& entry) {
  if (entry.kind == QueueEntry::Kind::run) return run(entry.instruction);
  Event& event = *entry.event;
  if (entry.kind == QueueEntry::Kind::signal) {
    if (--event.missing_signals > 0) return true;
    event.path = path_;
    for (Engine* waiter : std::exchange(event.waiters, {})) waiter->wake_.notify();
    if (event.on_happening) event.on_happening();
  } else if (event.missing_signals > 0) {
    event.waiters.push_back(this);
    return false;
  } else {
    path_ = event.path;
    if (const int64_t delay = current_cycle() - running_.start_cycle - path_.total(); delay > 0) {
      book(activity_, delay, name_of(activity_));
    }
  }
  return true;
}

}  // namespace tilesim
