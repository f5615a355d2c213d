find_package(benchmark REQUIRED)

add_executable(tilesim_kernels fma_peak.cpp kernels.cpp)
target_link_libraries(tilesim_kernels PRIVATE tilesim_isa_text benchmark::benchmark PkgConfig::Highway)
set_target_properties(tilesim_kernels PROPERTIES UNITY_BUILD OFF)
