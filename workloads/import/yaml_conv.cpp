#include "workloads/import/yaml_conv.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace tilesim {
namespace {

constexpr int64_t largest_attribute = 1 << 16;

/// One number for all, or a list of one of these lengths, which is repeated.
std::array<int64_t, 4> read_sides(const Yaml& value, int64_t lowest, size_t longest,
                                  std::string_view expected) {
  const std::vector<Yaml> items = value.kind == Yaml::Kind::list ? value.children : std::vector{value};
  if (value.kind == Yaml::Kind::list && items.size() != 2 && items.size() != longest) {
    value.fail_expecting(expected);
  }
  std::array<int64_t, 4> sides{};
  for (size_t side = 0; side < sides.size(); ++side) {
    sides.at(side) = items[side % items.size()].as_integer(lowest, largest_attribute);
  }
  return sides;
}

void read_pair(const Yaml* value, int64_t lowest, int64_t WindowAttributes::*field, ConvAttributes& conv) {
  if (value == nullptr) return;
  const auto sides = read_sides(*value, lowest, 2, "a number or [rows, columns]");
  for (const size_t axis : {0, 1}) conv.window.at(axis).*field = sides.at(axis);
}

void read_padding(const Yaml& padding, ConvAttributes& conv) {
  constexpr std::string_view expected = "a number, [rows, columns], [top, left, bottom, right] or 'same'";
  conv.same_padding = padding.scalar == "same";
  if (conv.same_padding) return;
  if (padding.kind != Yaml::Kind::list && !parse_integer(padding.scalar)) padding.fail_expecting(expected);
  const auto sides = read_sides(padding, 0, 4, expected);
  for (const size_t axis : {0, 1}) {
    conv.window.at(axis).padding_before = sides.at(axis);
    conv.window.at(axis).padding_after = sides.at(axis + 2);
  }
}

/// "-1/2", or a decimal with up to six places. In lowest terms.
Fraction read_point(const Yaml& point) {
  constexpr double million = 1e6;
  const std::vector<std::string_view> parts = split(point.as_text(), '/');
  const std::optional<double> top = parse_real(parts.front());
  const std::optional<int64_t> bottom = parts.size() == 2 ? parse_integer(parts.back()) : 1;
  if (parts.size() > 2 || !top || !bottom || *bottom < 1 || *bottom > 1000 || std::abs(*top) > 1000 ||
      std::round(*top * million) / million != *top) {
    point.fail_expecting(
        "a fraction such as -1/2 or a decimal of up to six places, with numbers of at most 1000");
  }
  const Fraction fraction{std::llround(*top * million), *bottom * static_cast<int64_t>(million)};
  const int64_t common = std::gcd(fraction.numerator, fraction.denominator);
  return {fraction.numerator / common, fraction.denominator / common};
}

std::vector<Fraction> read_points(const Yaml& list, int64_t count) {
  if (std::ssize(list.as_list()) != count) {
    list.fail_expecting(fmt::format("{} points for this winograd_tile; infinity is added to them", count));
  }
  std::vector<Fraction> points;
  for (const Yaml& item : list.as_list()) {
    const Fraction point = read_point(item);
    if (std::count(points.begin(), points.end(), point) > 0) {
      item.fail(fmt::format("the point {} is in winograd_points twice", item.scalar));
    }
    points.push_back(point);
  }
  return points;
}

/// One number for all positions, or a square of them. The range is checked where the scale is used.
Shape read_position_scales(const Yaml* scales, int64_t side) {
  if (scales == nullptr) return {};
  const auto read = [](const Yaml& scale) {
    return scale.as_integer(std::numeric_limits<int16_t>::min(), std::numeric_limits<int16_t>::max());
  };
  const auto items = [&](const Yaml& list) -> const std::vector<Yaml>& {
    if (list.kind != Yaml::Kind::list || std::ssize(list.children) != side) {
      list.fail_expecting(fmt::format("one integer, or {0} rows of {0}", side));
    }
    return list.children;
  };
  Shape all;
  if (scales->kind != Yaml::Kind::list) {
    all.assign(side * side, read(*scales));
    return all;
  }
  for (const Yaml& row : items(*scales)) {
    for (const Yaml& scale : items(row)) all.push_back(read(scale));
  }
  return all;
}

WinogradAttributes read_winograd(const Yaml& item) {
  WinogradAttributes winograd;
  if (const Yaml* tile = item.find("winograd_tile")) {
    winograd.tile = parse_integer(tile->scalar).value_or(0);
    if (winograd.tile != 2 && winograd.tile != 4) tile->fail_expecting("2 or 4");
  }
  if (const Yaml* points = item.find("winograd_points")) {
    winograd.points = read_points(*points, winograd.side() - 1);
  }
  if (const Yaml* scales = item.find("winograd_scales")) {
    scales->allow_only({"input", "filter"});
    winograd.scales = {read_position_scales(scales->find("input"), winograd.side()),
                       read_position_scales(scales->find("filter"), winograd.side())};
  }
  return winograd;
}

}  // namespace

ConvAttributes read_conv(const Yaml& item, bool transposed) {
  ConvAttributes conv{.transposed = transposed};
  read_pair(item.find("stride"), 1, &WindowAttributes::stride, conv);
  read_pair(item.find("dilation"), 1, &WindowAttributes::dilation, conv);
  read_pair(item.find("output_padding"), 0, &WindowAttributes::output_padding, conv);
  if (const Yaml* padding = item.find("padding")) read_padding(*padding, conv);
  if (const Yaml* groups = item.find("groups")) conv.groups = groups->as_integer(1, int64_t{1} << 22);
  if (const Yaml* algorithm = item.find("algorithm")) {
    conv.algorithm = static_cast<Algorithm>(algorithm->as_choice({"direct", "winograd", "auto"}));
  }
  conv.winograd = read_winograd(item);
  return conv;
}

}  // namespace tilesim
