tilesim_library(tilesim_reference
  SOURCES calibrate.cpp error_measures.cpp evaluate.cpp
  USES tilesim_graph)
