#include "models/tile/barrier.hpp"

#include "models/memory/clock.hpp"

namespace tilesim {

Barrier::Barrier(const sc_core::sc_module_name& name, const ExchangeConfig& config, const Schedule& schedule,
                 Exchange& exchange)
    : sc_module(name), config_(config), schedule_(schedule), exchange_(exchange) {
  SC_METHOD(step);
  sensitive << group_completed_;
  dont_initialize();
}

void Barrier::arrive(size_t sync_index, Waiter& tile, const Breakdown& path) {
  std::vector<Waiter*>& tiles = gathering_[sync_index];
  tiles.push_back(&tile);
  if (tiles.size() < schedule_.section->instructions[sync_index].tiles.size()) return;
  complete_.push_back({sync_index, std::move(tiles), path});
  gathering_.erase(sync_index);
  group_completed_.notify();
}

void Barrier::book(Activity activity, int64_t cycles) {
  Breakdown& path = complete_.front().path;
  if (schedule_.timeline != nullptr) {
    schedule_.timeline->add(
        {Timeline::exchange_track, name_of(activity), schedule_.start_cycle + path.total(), cycles});
  }
  path[activity] += cycles;
}

void Barrier::book_elapsed_time(Activity activity) {
  const Breakdown& path = complete_.front().path;
  book(activity, current_cycle() - schedule_.start_cycle - path.total());
}

void Barrier::step() {
  if (state_ == State::synchronising) {
    book_elapsed_time(Activity::sync);
    state_ = State::exchanging;
    exchange_.open(*schedule_.section, complete_.front().sync_index);
    next_trigger(exchange_.closed());
    return;
  }
  if (state_ == State::exchanging) {
    book(Activity::exchange, exchange_.port_cycles());
    book_elapsed_time(Activity::memory);
    for (Waiter* tile : complete_.front().tiles) tile->release(complete_.front().path);
    complete_.pop_front();
  }
  state_ = complete_.empty() ? State::idle : State::synchronising;
  if (state_ == State::synchronising) next_trigger(time_of(config_.sync_cycles));
}

}  // namespace tilesim
