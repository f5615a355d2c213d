tilesim_library(tilesim_machine
  SOURCES kernel.cpp machine.cpp tile_chip.cpp
  USES tilesim_rtl tilesim_tile
  PRIVATE PkgConfig::SystemC)
