find_package(benchmark REQUIRED)

add_executable(tilesim_kernels fma_peak.cpp kernels.cpp)
target_link_libraries(tilesim_kernels PRIVATE tilesim_isa benchmark::benchmark PkgConfig::Highway)
