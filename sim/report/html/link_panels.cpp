#include <fmt/format.h>

#include <algorithm>

#include "models/network/routes.hpp"
#include "sim/report/html/html.hpp"
#include "sim/report/html/panels.hpp"
#include "sim/report/metrics.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

std::string name_of(const Link& link) {
  constexpr std::array directions{"right", "left", "down", "up"};
  return fmt::format("{} from column {}, row {}",
                     directions.at(2 * link.dimension + (link.is_backward ? 1 : 0)), link.from[0],
                     link.from[1]);
}

/// The two directions between neighbours lie side by side. A ring's last link sticks out of the grid.
void draw_link(Chart& chart, const Link& link, double busy_share) {
  const double sign = link.is_backward ? -1 : 1;
  std::array corner{real(link.from[0]), real(link.from[1])};
  std::array opposite = corner;
  corner.at(link.dimension) += sign * 0.2;
  opposite.at(link.dimension) += sign * 0.8;
  corner.at(1 - link.dimension) += sign * 0.01;
  opposite.at(1 - link.dimension) += sign * 0.19;
  chart.box({corner[0], corner[1]}, {opposite[0], opposite[1]}, heat_colour(std::min(busy_share, 1.0)),
            fmt::format("{}: busy {}", name_of(link), percent(busy_share)));
}

void draw_routers(Chart& chart, const Grid& grid) {
  const auto draw = [&](const Router& router, double radius, std::string_view colour,
                        const std::string& tip) {
    const Spot centre{real(router[0]), real(router[1])};
    chart.box({centre.x - radius, centre.y - radius}, {centre.x + radius, centre.y + radius}, colour, tip);
  };
  for (size_t tile = 0; tile < grid.tiles.size(); ++tile) {
    draw(grid.tiles[tile], 0.18, colours.back(), fmt::format("tile {}", tile));
  }
  for (const Router& port : grid.dram_ports) draw(port, 0.13, colours[1], "a port of DRAM");
}

std::string network_panel(const Report& report, int64_t network) {
  constexpr int64_t most_drawn_routers = 4096;
  const Grid grid = grid_of(report.arch);
  const std::vector<Link> links = links_of(report.arch);
  const std::vector<int64_t>& cycles = report.profile.value().timeline.link_cycles();
  const auto [columns, rows] = grid.size;
  Chart chart({"", -1, real(columns)}, {"", real(rows), -1}, 540,
              std::clamp(540 * real(rows + 1) / real(columns + 1), 80.0, 640.0));
  const bool is_drawn = grid.router_count() <= most_drawn_routers;
  std::optional<size_t> busiest;
  for (size_t index = 0; index < cycles.size(); ++index) {
    if (links[index].network != network || cycles[index] == 0) continue;
    if (is_drawn) draw_link(chart, links[index], real(cycles[index]) / real(report.total.cycles));
    if (!busiest || cycles[index] > cycles[*busiest]) busiest = index;
  }
  if (is_drawn) draw_routers(chart, grid);
  const std::string title =
      report.arch.exchange.grid.networks > 1 ? fmt::format("Links of network {}", network) : "Links";
  if (!busiest) return panel(title, "No operator uses any.", "", false);
  return panel(
      title,
      fmt::format("The busiest goes {}, and works in {} of the run's cycles. {}", name_of(links[*busiest]),
                  share_of(cycles[*busiest], report.total.cycles),
                  is_drawn ? "Tiles are grey, and DRAM's ports red." : "The grid is too large to draw."),
      is_drawn ? chart.markup() + heat_scale(100, "% of the cycles") : "", false);
}

}  // namespace

std::string link_panels(const Report& report) {
  const ExchangeConfig& exchange = report.arch.exchange;
  std::string markup;
  for (int64_t network = 0; exchange.has_links() && network < exchange.grid.networks; ++network) {
    markup += network_panel(report, network);
  }
  return markup;
}

}  // namespace tilesim
