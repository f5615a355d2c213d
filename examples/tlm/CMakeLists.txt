# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_TILESIM_IS_INSTALLED && cmake --build build && build/platform
cmake_minimum_required(VERSION 3.16)
project(platform LANGUAGES CXX)

find_package(tilesim 0.1 REQUIRED)
add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE tilesim::tlm)
