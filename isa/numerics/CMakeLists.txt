tilesim_library(tilesim_numerics
  SOURCES convert.cpp decode_simd.cpp dot.cpp encode_simd.cpp exact_sum.cpp format.cpp format_file.cpp
          histogram.cpp mac.cpp mac_file.cpp mx_parts.cpp npy.cpp npz.cpp panel_fused.cpp panel_grouped.cpp
          rounding.cpp seeded.cpp tensor.cpp units.cpp
  USES tilesim_support
  PRIVATE PkgConfig::Highway ZLIB::ZLIB)
target_compile_definitions(tilesim_numerics PRIVATE ZLIB_CONST)
