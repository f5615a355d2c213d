tilesim_library(tilesim_reference
  SOURCES calibrate.cpp error_measures.cpp evaluate.cpp magnitudes.cpp matrix_operators.cpp matrix_product.cpp
          vector_operators.cpp
  USES tilesim_graph
  PRIVATE PkgConfig::Highway)
