tilesim_library(tilesim_graph
  SOURCES cook_toom.cpp graph.cpp hbc.cpp inputs.cpp quantization.cpp shapes.cpp vector_shapes.cpp window.cpp
          winograd.cpp
  USES tilesim_numerics)
