tilesim_library(tilesim_graph
  SOURCES cook_toom.cpp graph.cpp hbc.cpp inputs.cpp quantization.cpp shapes.cpp vector_shapes.cpp window.cpp
          winograd.cpp passes/batch.cpp passes/blocks.cpp passes/conversion.cpp passes/fusion.cpp
          passes/scales.cpp
  USES tilesim_numerics)
