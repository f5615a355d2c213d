tilesim_library(tilesim_machine SOURCES kernel.cpp machine.cpp USES tilesim_tile PRIVATE PkgConfig::SystemC)
