tilesim_library(tilesim_tile
  SOURCES barrier.cpp datapath.cpp exchange.cpp schedule.cpp tile.cpp
  USES tilesim_host
  PRIVATE PkgConfig::SystemC)
