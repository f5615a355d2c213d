tilesim_library(tilesim_host
  SOURCES host_cpu.cpp host_link.cpp
  USES tilesim_memory PRIVATE PkgConfig::SystemC)
