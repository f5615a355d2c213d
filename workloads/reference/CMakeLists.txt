tilesim_library(tilesim_reference
  SOURCES calibrate.cpp error_measures.cpp evaluate.cpp vector_operators.cpp
  USES tilesim_graph)
