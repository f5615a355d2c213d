#pragma once

#include <array>
#include <span>

#include "support/text.hpp"

namespace tilesim {

/// Paul Tol's bright scheme, which the colour-blind can tell apart, and one more.
inline constexpr std::array<std::string_view, 8> colours{"#4477aa", "#ee6677", "#66ccee", "#ccbb44",
                                                         "#aa3377", "#228833", "#ee7733", "#aaaaaa"};

struct ChartAxis {
  std::string title;  ///< Without one it has no ticks.
  double lowest = 0;
  double highest = 1;
  bool is_logarithmic = false;

  /// With room around the values, which are positive. Logarithmic if they span much.
  static ChartAxis around(std::string title, const std::vector<double>& values);

  /// From 0 to 1.
  double share(double value) const;
  std::vector<double> ticks() const;
};

struct Spot {
  double x = 0;
  double y = 0;
};

/// An SVG picture, drawn in the units of its axes. A tip is text that shows under the pointer.
class Chart {
 public:
  Chart(ChartAxis x, ChartAxis y, double width, double height);

  void box(Spot corner, Spot opposite, std::string_view colour, std::string_view tip);
  void dot(Spot spot, double radius, std::string_view colour, double opacity, std::string_view tip);
  void line(const std::vector<Spot>& spots, std::string_view colour);
  /// Ends at the spot, just above it.
  void label(Spot spot, std::string_view text);
  /// Slanted, below the axis.
  void name_column(double x, std::string_view text);

  std::string markup() const;

 private:
  Spot pixel(Spot spot) const;
  void draw_axes();

  ChartAxis x_;
  ChartAxis y_;
  double width_;
  double height_;
  double left_;
  double bottom_;
  double names_height_ = 0;
  std::string body_;
};

/// In the order of `colours`. An empty name is left out.
std::string legend(std::span<const std::string> names);

/// A square for each tile, row by row, with a scale from zero to the largest value.
std::string heat_map(std::span<const int64_t> values, std::string_view unit);

}  // namespace tilesim
