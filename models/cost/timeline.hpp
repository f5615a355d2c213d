#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tilesim {

/// What the modules did when. All cycles are the kernel's.
class Timeline {
 public:
  // The tracks that are no tile's.
  static constexpr int32_t exchange_track = -1;
  static constexpr int32_t host_track = -2;
  static constexpr int32_t array_track = -3;

  struct Span {
    int32_t track;
    std::string_view name;  ///< A literal.
    int64_t start_cycle;
    int64_t cycles;
  };

  /// It keeps the spans of a few evenly spaced tiles, and of fewer if there are too many.
  explicit Timeline(int64_t tile_count);

  void add(const Span& span);

  const std::vector<Span>& spans() const { return spans_; }
  /// Even with one tile there were too many, and the later ones are missing.
  bool is_cut() const { return is_cut_; }
  /// Of every tile.
  const std::vector<int64_t>& busy_cycles() const { return busy_cycles_; }

 private:
  bool keeps(const Span& span) const { return span.track < 0 || span.track % tile_step_ == 0; }

  int64_t tile_step_;
  bool is_cut_ = false;
  std::vector<Span> spans_;
  std::vector<int64_t> busy_cycles_;
};

}  // namespace tilesim
