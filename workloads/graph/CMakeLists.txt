tilesim_library(tilesim_graph
  SOURCES cook_toom.cpp graph.cpp hbc.cpp inputs.cpp shapes.cpp winograd.cpp
  USES tilesim_numerics)
