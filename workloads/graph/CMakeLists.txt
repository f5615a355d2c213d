tilesim_library(tilesim_graph SOURCES graph.cpp inputs.cpp shapes.cpp USES tilesim_numerics)
