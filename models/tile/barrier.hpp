#pragma once

#include <deque>
#include <map>
#include <systemc>
#include <vector>

#include "models/tile/exchange.hpp"
#include "models/tile/schedule.hpp"

namespace tilesim {

class Waiter {
 public:
  virtual ~Waiter() = default;

  /// `path` is the section's critical path so far.
  virtual void release(const Breakdown& path) = 0;
};

/// Gathers the tiles of a sync, holds them while its exchange runs, and releases them together.
/// Groups of tiles that sync on their own take turns.
class Barrier : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Barrier);
  Barrier(const sc_core::sc_module_name& name, const ExchangeConfig& config, const Schedule& schedule,
          Exchange& exchange);

  void arrive(size_t sync_index, Waiter& tile, const Breakdown& path);

 private:
  enum class State { idle, synchronising, exchanging };

  struct Group {
    size_t sync_index = 0;
    std::vector<Waiter*> tiles;
    Breakdown path;  ///< That of the last tile to arrive, which all the others waited for.
  };

  void step();
  void book(Activity activity, int64_t cycles);
  void book_elapsed_time(Activity activity);

  const ExchangeConfig& config_;
  const Schedule& schedule_;
  Exchange& exchange_;
  State state_ = State::idle;
  std::map<size_t, std::vector<Waiter*>> gathering_;
  std::deque<Group> complete_;
  sc_core::sc_event group_completed_;
};

}  // namespace tilesim
