tilesim_library(tilesim_arch
  SOURCES architecture.cpp area.cpp array_cost.cpp compute_cost.cpp energy.cpp exchange_cost.cpp host_cost.cpp
          keys.cpp loader.cpp modes.cpp scalesim_config.cpp section_cost.cpp settings.cpp timeline.cpp
          vector_cost.cpp
  USES tilesim_isa)
