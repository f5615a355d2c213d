tilesim_library(tilesim_import SOURCES yaml_operators.cpp yaml_tensors.cpp yaml_workload.cpp USES tilesim_graph)
