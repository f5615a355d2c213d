tilesim_library(tilesim_reference
  SOURCES calibrate.cpp error_measures.cpp evaluate.cpp matrix_operators.cpp matrix_product.cpp range_use.cpp
          vector_operators.cpp whole_graph.cpp
  USES tilesim_graph
  PRIVATE PkgConfig::Highway)
