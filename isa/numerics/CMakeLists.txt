tilesim_library(tilesim_numerics
  SOURCES convert.cpp convert_simd.cpp format.cpp mac.cpp mac_simd.cpp npy.cpp rounding.cpp seeded.cpp tensor.cpp
  USES tilesim_support
  PRIVATE PkgConfig::Highway)
