set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # The layers go into a shared library too.
add_compile_options(-fno-semantic-interposition)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Paths are made relative, so that ccache also hits in another checkout, or when pip builds the package.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=true
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

# Contraction is off, because a fused multiply-add rounds differently and results must not depend on the host.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
# GCC raises this warning on moves of a variant that holds a vector, depending on what it inlines.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# A switch that forgets an enumerator must not compile, in any build.
add_compile_options(-Werror=switch)
if(TILESIM_WERROR)
  add_compile_options(-Werror)
endif()
if(TILESIM_SANITIZE)
  # GCC compiles instrumented code twice as fast with -Og as with -O1.
  add_compile_options(-Og -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(TILESIM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  # The readers need no SIMD, and instrumenting the kernels for each instruction set is most of this build's time.
  add_compile_definitions(HWY_COMPILE_ONLY_STATIC)
endif()

# A folder brings the packages of all folders below it. A program that simulates nothing must drop SystemC again,
# because that library needs an sc_main.
add_link_options(LINKER:--as-needed)

set(CMAKE_UNITY_BUILD ${TILESIM_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
include_directories(${PROJECT_SOURCE_DIR})

# All folders share one precompiled header. GCC parses the headers as usual where it cannot use that.
if(TILESIM_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  file(CONFIGURE OUTPUT headers.cpp CONTENT "")
  add_library(tilesim_headers OBJECT ${PROJECT_BINARY_DIR}/headers.cpp)
  target_link_libraries(tilesim_headers PRIVATE fmt::fmt)
  target_precompile_headers(tilesim_headers PRIVATE <algorithm> <cmath> <filesystem> <functional> <map> <memory>
                            <numeric> <optional> <set> <span> <unordered_map> <variant> <vector> <fmt/format.h>)
endif()

# Builds the library tilesim_<folder> from the sources in and below a folder, and links it to the previous one. With
# NOT_BELOW, its sub-folders are left to calls of their own.
function(tilesim_folder folder)
  cmake_parse_arguments(ARG "NOT_BELOW" "" "" ${ARGN})
  if(ARG_NOT_BELOW)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  endif()
  # The shim is compiled at run time, with a Verilated design.
  list(FILTER sources EXCLUDE REGEX "/(main|shim)[.]cpp$")
  string(REPLACE / _ name tilesim/${folder})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC fmt::fmt ${folder_below} PRIVATE ${ARG_UNPARSED_ARGUMENTS})
  set(folder_below ${name} PARENT_SCOPE)
  if(TARGET tilesim_headers)
    target_precompile_headers(${name} REUSE_FROM tilesim_headers)
    set_target_properties(${name} PROPERTIES PCH_WARN_INVALID OFF)
  endif()
endfunction()
