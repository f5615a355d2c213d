tilesim_library(tilesim_reference SOURCES error_measures.cpp evaluate.cpp USES tilesim_graph)
