tilesim_library(tilesim_graph
  SOURCES cook_toom.cpp graph.cpp hbc.cpp inputs.cpp quantization.cpp shapes.cpp vector_shapes.cpp window.cpp
          winograd.cpp passes/batch.cpp passes/conversion.cpp passes/fusion.cpp
  USES tilesim_numerics)
