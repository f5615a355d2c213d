tilesim_library(tilesim_import
  SOURCES yaml_conv.cpp yaml_hbc.cpp yaml_operators.cpp yaml_plan.cpp yaml_tensors.cpp yaml_workload.cpp
  USES tilesim_graph)
