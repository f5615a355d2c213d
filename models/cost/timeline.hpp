#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/network/network.hpp"

namespace tilesim {

/// A timeline records what each module did and when. All cycles are in the SystemC kernel's time.
class Timeline {
 public:
  // A tile's track is its index, so the other tracks have negative numbers.
  static constexpr int32_t exchange_track = -1;
  static constexpr int32_t host_track = -2;
  static constexpr int32_t array_track = -3;
  static constexpr int32_t waiting_track = -4;  ///< The tiles wait for a load or a store.
  static constexpr int32_t dram_track = -5;

  struct Span {
    int32_t track;
    std::string_view name;  ///< The name must be a string literal.
    int64_t start_cycle;
    int64_t cycles;
    int64_t bytes = 0;  ///< Only DRAM's spans have bytes.
  };

  /// Only a few evenly spaced tiles have their spans kept, and fewer if the spans become too many.
  explicit Timeline(int64_t tile_count);

  void add(const Span& span);
  void add(const std::vector<LinkUse>& links);

  const std::vector<Span>& spans() const { return spans_; }
  /// Returns whether later spans were dropped because there were too many even for one tile.
  bool is_cut() const { return is_cut_; }
  /// Returns the busy cycles of every tile, including tiles whose spans are not kept.
  const std::vector<int64_t>& busy_cycles() const { return busy_cycles_; }
  /// Returns the busy cycles of the network's links by number, up to the last that was used.
  const std::vector<int64_t>& link_cycles() const { return link_cycles_; }

 private:
  bool keeps(const Span& span) const { return span.track < 0 || span.track % tile_step_ == 0; }

  int64_t tile_step_;
  bool is_cut_ = false;
  std::vector<Span> spans_;
  std::vector<int64_t> busy_cycles_;
  std::vector<int64_t> link_cycles_;
};

}  // namespace tilesim
