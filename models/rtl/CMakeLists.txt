# The RTL is Verilated when a run needs it, with that run's parameters. So its text is compiled in, with the shim's.
file(GLOB embedded CONFIGURE_DEPENDS sv/*.sv shim.cpp shim.hpp)
set(rows "")
foreach(path IN LISTS embedded)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  cmake_path(GET path FILENAME name)
  string(APPEND rows "Embedded{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT sources.inc CONTENT "@rows@" @ONLY)

tilesim_library(tilesim_rtl
  SOURCES array_bench.cpp array_case.cpp array_checker.cpp cache.cpp case_maker.cpp cosim.cpp coverage.cpp
          own_units.cpp port_list.cpp rtl_accelerator.cpp rtl_model.cpp sources.cpp suites.cpp tile_units.cpp unit.cpp
          unit_bench.cpp unit_case.cpp unit_pins.cpp vectors.cpp verilate.cpp
  USES tilesim_array
  PRIVATE PkgConfig::SystemC nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(tilesim_rtl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
