// A mesh or a torus is a grid of routers. This file says where its tiles and DRAM's ports are.
#pragma once

#include <vector>

#include "models/arch/architecture.hpp"

namespace tilesim {

/// Holds the places that an architecture's keys give or imply.
struct Grid {
  Router size;                ///< The grid has so many columns and rows.
  std::vector<Router> tiles;  ///< If the grid is too small, this has fewer entries than there are tiles.
  std::vector<Router> dram_ports;

  int64_t router_count() const { return size[0] * size[1]; }
  bool has(const Router& router) const { return router[0] < size[0] && router[1] < size[1]; }
};

Grid grid_of(const Architecture& arch);

}  // namespace tilesim
