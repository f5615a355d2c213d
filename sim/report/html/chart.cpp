#include "sim/report/html/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/report/html/html.hpp"
#include "sim/report/metrics.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

constexpr double margin = 10;

std::string tick_text(double value) {
  if (std::abs(value) < 1e4) return fmt::format("{:.4g}", value);
  std::string text = with_prefix(value, "");
  std::erase(text, ' ');
  return text;
}

}  // namespace

ChartAxis ChartAxis::around(std::string title, const std::vector<double>& values) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  if (*lowest > 0 && *highest > 8 * *lowest) return {std::move(title), *lowest / 1.3, *highest * 1.3, true};
  const double room = 0.06 * (*highest > *lowest ? *highest - *lowest : std::abs(*highest) + 1);
  return {std::move(title), *lowest - room, *highest + room};
}

double ChartAxis::fraction(double value) const {
  return is_logarithmic ? std::log(value / lowest) / std::log(highest / lowest)
                        : (value - lowest) / (highest - lowest);
}

std::vector<double> ChartAxis::ticks() const {
  std::vector<double> ticks;
  if (title.empty()) return ticks;
  if (is_logarithmic) {
    for (auto decade = static_cast<int>(std::floor(std::log10(lowest))); std::pow(10, decade) <= highest;
         ++decade) {
      for (const int digit : highest > 1000 * lowest ? std::vector{1} : std::vector{1, 2, 5}) {
        ticks.push_back(digit * std::pow(10, decade));
      }
    }
  } else {
    const double least_step = (highest - lowest) / 7;
    const double decade = std::pow(10, std::floor(std::log10(least_step)));
    double step = 10 * decade;
    for (const int digit : {5, 2, 1}) step = digit * decade >= least_step ? digit * decade : step;
    for (int count = 0; count < 9; ++count) ticks.push_back((std::floor(lowest / step) + count) * step);
  }
  std::erase_if(ticks, [&](double tick) { return tick < lowest || tick > highest; });
  return ticks;
}

Chart::Chart(ChartAxis x, ChartAxis y, double width, double height)
    : x_(std::move(x)),
      y_(std::move(y)),
      width_(width),
      height_(height),
      left_(y_.title.empty() ? margin : 62),
      bottom_(height - (x_.title.empty() ? margin : 38)) {
  draw_axes();
}

Spot Chart::pixel(Spot spot) const {
  return {left_ + x_.fraction(spot.x) * (width_ - margin - left_),
          bottom_ - y_.fraction(spot.y) * (bottom_ - margin)};
}

void Chart::draw_axes() {
  for (const double tick : x_.ticks()) {
    body_ += fmt::format(
        R"(<path class="rule" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4}</text>)",
        pixel({tick, y_.lowest}).x, margin, bottom_, bottom_ + 15, tick_text(tick));
  }
  for (const double tick : y_.ticks()) {
    body_ += fmt::format(
        R"(<path class="rule" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
        left_, pixel({x_.lowest, tick}).y, width_ - margin, left_ - 6, tick_text(tick));
  }
  body_ += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", (left_ + width_) / 2,
                       height_ - 4, escaped(x_.title));
  body_ += fmt::format(R"svg(<text transform="rotate(-90)" x="{}" y="12" text-anchor="middle">{}</text>)svg",
                       -bottom_ / 2, escaped(y_.title));
}

void Chart::box(Spot corner, Spot opposite, std::string_view colour, std::string_view tip) {
  const Spot a = pixel(corner);
  const Spot b = pixel(opposite);
  body_ += fmt::format(
      "<path class=\"mark\" d=\"M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z\" "
      "fill=\"{4}\"><title>{5}</title></path>\n",
      a.x, a.y, b.x, b.y, colour, escaped(tip));
}

void Chart::dot(Spot spot, double radius, std::string_view colour, double opacity, std::string_view tip) {
  body_ += fmt::format(
      "<circle class=\"mark\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:.1f}\" fill=\"{}\" "
      "opacity=\"{}\"><title>{}</title></circle>\n",
      pixel(spot).x, pixel(spot).y, radius, colour, opacity, escaped(tip));
}

void Chart::line(const std::vector<Spot>& spots, std::string_view colour) {
  body_ += fmt::format(R"(<polyline fill="none" stroke="{}" stroke-width="1.5" points=")", colour);
  for (const Spot& spot : spots) body_ += fmt::format("{:.1f},{:.1f} ", pixel(spot).x, pixel(spot).y);
  body_ += "\"/>\n";
}

void Chart::label(Spot spot, std::string_view text) {
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="end">{}</text>)", pixel(spot).x,
                       pixel(spot).y - 5, escaped(text));
}

void Chart::name_column(double x, std::string_view text) {
  names_height_ = std::max(names_height_, 8 + 4.9 * real(std::ssize(text)));
  body_ += fmt::format(
      R"svg(<text transform="translate({:.1f} {}) rotate(-60)" font-size="10" text-anchor="end">{}</text>)svg",
      pixel({x, y_.lowest}).x + 3, bottom_ + 8, escaped(text));
}

std::string Chart::markup() const {
  return fmt::format("<svg viewBox=\"0 0 {} {:.0f}\">{}</svg>\n", width_, height_ + names_height_, body_);
}

std::string legend(std::span<const std::string> names) {
  std::string markup = "<div class=legend>";
  for (size_t index = 0; index < names.size(); ++index) {
    if (!names[index].empty()) {
      markup += fmt::format(R"(<span><i style="background:{}"></i>{}</span>)", colours.at(index),
                            escaped(names[index]));
    }
  }
  return markup + "</div>\n";
}

std::string heat_colour(double fraction) {
  return fmt::format("hsl({:.0f} 65% {:.0f}%)", 60 + 165 * fraction, 90 - 62 * fraction);
}

std::string heat_scale(double top, std::string_view unit) {
  constexpr int shades = 40;
  Chart scale({std::string(unit), 0, top}, {}, 540, 58);
  for (int shade = 0; shade < shades; ++shade) {
    scale.box({top * shade / shades, 0}, {top * (shade + 1) / shades, 1}, heat_colour((shade + 0.5) / shades),
              "");
  }
  return scale.markup();
}

std::string heat_map(std::span<const int64_t> values, std::string_view unit) {
  constexpr int64_t most_squares = 4096;
  const int64_t per_square = ceil_div(std::ssize(values), most_squares);
  const int64_t squares = ceil_div(std::ssize(values), per_square);
  const auto columns =
      static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::sqrt(real(squares)) * 1.2)));
  const double rows = real(ceil_div(squares, columns));
  const double top = std::max(real(*std::max_element(values.begin(), values.end())), 1.0);
  Chart map({"", 0, real(columns)}, {"", rows, 0}, 540,
            2 * margin + std::min(520 * rows / real(columns), 260.0));
  for (int64_t square = 0; square < squares; ++square) {
    const int64_t first = square * per_square;
    const auto tiles = values.subspan(first, std::min(per_square, std::ssize(values) - first));
    const auto most = std::max_element(tiles.begin(), tiles.end());
    const int64_t row = square / columns;
    const Spot corner{real(square % columns), real(row)};
    map.box(corner, {corner.x + 0.92, corner.y + 0.92}, heat_colour(real(*most) / top),
            fmt::format("tile {}: {} {}", first + (most - tiles.begin()), with_separators(*most), unit));
  }
  return map.markup() + heat_scale(top, unit);
}

}  // namespace tilesim
