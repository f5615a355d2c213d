tilesim_library(tilesim_arch
  SOURCES architecture.cpp compute_cost.cpp exchange_cost.cpp keys.cpp loader.cpp section_cost.cpp vector_cost.cpp
  USES tilesim_isa)
