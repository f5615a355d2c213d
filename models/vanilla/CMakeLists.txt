tilesim_library(tilesim_array
  SOURCES accelerator.cpp array_module.cpp dma.cpp mac_array.cpp
  USES tilesim_memory PRIVATE PkgConfig::SystemC)
