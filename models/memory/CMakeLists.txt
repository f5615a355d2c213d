tilesim_library(tilesim_memory
  SOURCES dram.cpp dram_port.cpp
  USES tilesim_arch PRIVATE PkgConfig::SystemC)
