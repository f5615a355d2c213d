tilesim_library(tilesim_memory SOURCES dram.cpp USES tilesim_arch PRIVATE PkgConfig::SystemC)
