#pragma once

#include <array>
#include <span>

#include "support/text.hpp"

namespace tilesim {

/// The colours are Paul Tol's bright scheme, which the colour-blind can tell apart, and one more.
inline constexpr std::array<std::string_view, 8> colours{"#4477aa", "#ee6677", "#66ccee", "#ccbb44",
                                                         "#aa3377", "#228833", "#ee7733", "#aaaaaa"};

struct ChartAxis {
  std::string title;  ///< An axis without a title has no ticks.
  double lowest = 0;
  double highest = 1;
  bool is_logarithmic = false;

  /// Returns an axis with a margin around the values. It is logarithmic if they are positive and span widely.
  static ChartAxis around(std::string title, const std::vector<double>& values);

  /// Returns the value's position along the axis, from 0 to 1.
  double fraction(double value) const;
  std::vector<double> ticks() const;
};

struct Spot {
  double x = 0;
  double y = 0;
};

/// A chart is an SVG picture, drawn in the units of its axes. A `tip` is the text of a tooltip.
class Chart {
 public:
  Chart(ChartAxis x, ChartAxis y, double width, double height);

  void box(Spot corner, Spot opposite, std::string_view colour, std::string_view tip);
  void dot(Spot spot, double radius, std::string_view colour, double opacity, std::string_view tip);
  void line(const std::vector<Spot>& spots, std::string_view colour);
  /// Draws text that ends just above the spot.
  void label(Spot spot, std::string_view text);
  /// Draws a column's name, slanted, below the x axis.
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

/// The names take the entries of `colours` in order. An empty name is left out.
std::string legend(std::span<const std::string> names);

/// The colours run from pale yellow at 0 to dark blue at 1.
std::string heat_colour(double fraction);
/// Draws those colours along an axis from zero to `top`.
std::string heat_scale(double top, std::string_view unit);

/// Draws a square for each tile, row by row, with a colour scale from zero to the largest value.
std::string heat_map(std::span<const int64_t> values, std::string_view unit);

}  // namespace tilesim
