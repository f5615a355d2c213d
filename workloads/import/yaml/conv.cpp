// Reads the keys of convolutions and pools.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "workloads/import/yaml/operators.hpp"
#include "workloads/ops/window.hpp"

namespace tilesim {
namespace {

/// Reads one number, or a list of `axes` or `length` numbers, and repeats it to fill `length` entries.
Shape read_sides(const Yaml& value, int64_t lowest, size_t axes, size_t length, std::string_view expected) {
  const std::vector<Yaml> items = value.as_one_or_more();
  if (value.kind == Yaml::Kind::list && items.size() != axes && items.size() != length) {
    value.fail_expecting(expected);
  }
  Shape sides;
  while (sides.size() < length) {
    sides.push_back(items[sides.size() % items.size()].as_integer(lowest, largest_window_attribute));
  }
  return sides;
}

Shape read_each_axis(const Yaml& value, int64_t lowest, size_t axes) {
  return read_sides(value, lowest, axes, axes, axes == 2 ? "a number or [rows, columns]" : "a number");
}

void read_field(const Yaml* value, int64_t lowest, int64_t WindowAttributes::*field,
                std::span<WindowAttributes> windows) {
  if (value == nullptr) return;
  const Shape sides = read_each_axis(*value, lowest, windows.size());
  for (size_t axis = 0; axis < windows.size(); ++axis) windows[axis].*field = sides[axis];
}

/// Returns whether the padding is 'same'.
bool read_windows(const Yaml& item, std::span<WindowAttributes> windows) {
  read_field(item.find("stride"), 1, &WindowAttributes::stride, windows);
  read_field(item.find("dilation"), 1, &WindowAttributes::dilation, windows);
  read_field(item.find("output_padding"), 0, &WindowAttributes::output_padding, windows);
  const Yaml* padding = item.find("padding");
  if (padding == nullptr || padding->word() == "same") return padding != nullptr;
  const size_t axes = windows.size();
  const std::string_view expected = axes == 2
                                        ? "a number, [rows, columns], [top, left, bottom, right] or 'same'"
                                        : "a number, [left, right] or 'same'";
  if (padding->kind != Yaml::Kind::list && !parse_integer(padding->scalar)) padding->fail_expecting(expected);
  const Shape sides = read_sides(*padding, 0, axes, 2 * axes, expected);
  for (size_t axis = 0; axis < axes; ++axis) {
    windows[axis].padding_before = sides[axis];
    windows[axis].padding_after = sides[axis + axes];
  }
  return false;
}

/// Reads a fraction such as "-1/2", or a decimal with up to six places, and reduces it to lowest terms.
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

/// Reads one scale for all positions, or a square of scales. Their range is checked where they are used.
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

}  // namespace

Algorithm read_algorithm(const Yaml& name) {
  return static_cast<Algorithm>(name.as_choice({algorithm_names.begin(), algorithm_names.end()}));
}

Shape read_kernel_shape(const Yaml& item, size_t axes) {
  return read_each_axis(item.at("kernel_shape"), 1, axes);
}

PoolAttributes read_pool(const Yaml& item, bool averages, size_t axes) {
  const Shape kernel = read_kernel_shape(item, axes);
  PoolAttributes pool{averages, {axes == 2 ? kernel.front() : 1, kernel.back()}};
  pool.same_padding = read_windows(item, std::span(pool.window).last(axes));
  pool.rounds_up = item.flag("ceil_mode");
  pool.counts_padding = item.flag("count_include_pad");
  return pool;
}

ConvAttributes read_conv(const Yaml& item, bool transposed, size_t axes) {
  ConvAttributes conv{.transposed = transposed};
  conv.same_padding = read_windows(item, std::span(conv.window).last(axes));
  if (const Yaml* groups = item.find("groups")) conv.groups = groups->as_integer(1, most_groups);
  return conv;
}

void read_algorithm_keys(const Yaml& item, Hints& hints) {
  if (const Yaml* algorithm = item.find("algorithm")) hints.algorithm = read_algorithm(*algorithm);
  WinogradAttributes& winograd = hints.winograd;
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
}

}  // namespace tilesim
