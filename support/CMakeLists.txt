# The presets are compiled in, so that their names work wherever the command is put.
file(GLOB_RECURSE presets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/configs ${PROJECT_SOURCE_DIR}/configs/*.yaml)
set(preset_rows "")
foreach(preset IN LISTS presets)
  set(path ${PROJECT_SOURCE_DIR}/configs/${preset})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  cmake_path(GET preset PARENT_PATH kind)
  cmake_path(GET preset STEM name)
  string(APPEND preset_rows "Preset{\"${kind}\", \"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@preset_rows@" @ONLY)

tilesim_library(tilesim_support
  SOURCES child_process.cpp csv.cpp error.cpp files.cpp input_files.cpp lazy_memory.cpp messages.cpp
          parallel.cpp presets.cpp progress.cpp subprocess.cpp tables.cpp text.cpp yaml.cpp
  USES fmt::fmt
  PRIVATE Boost::headers TBB::tbb Threads::Threads yaml-cpp::yaml-cpp)
target_include_directories(tilesim_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
