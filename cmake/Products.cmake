# Builds the command, the C library, and the Python package's native library from the folders' libraries.
target_compile_definitions(tilesim_workloads_import PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
target_compile_definitions(tilesim_sim_report PUBLIC TILESIM_VERSION="${PROJECT_VERSION}")

# A run spends little of its time in these libraries, and they compile much faster with less optimisation.
foreach(name support isa_io isa_text models_arch models_host models_vanilla models_rtl models_machine workloads_graph
        workloads_passes workloads_import workloads_compiler sim_session sim_report sim_run sim_compare sim_eval
        sim_sweep sim_cosim sim_cli)
  target_compile_options(tilesim_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# Highway includes each of these files once per instruction set, so they cannot share a translation unit.
file(GLOB simd_sources isa/numerics/simd/*.cpp workloads/reference/matrix_product.cpp)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(tilesim sim/cli/main.cpp)
target_link_libraries(tilesim PRIVATE tilesim_sim_cli)
install(TARGETS tilesim)

set(exports ${PROJECT_SOURCE_DIR}/sim/c_api/exports.map)
add_library(tilesim_vanilla SHARED sim/c_api/tilesim_vanilla.cpp)
target_include_directories(tilesim_vanilla INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/sim/c_api>)
target_link_libraries(tilesim_vanilla PRIVATE tilesim_sim_session)
target_compile_definitions(tilesim_vanilla PRIVATE TILESIM_DEFAULT_ARCH="vanilla")
# The library must not be unloaded, because SystemC keeps pointers to its modules.
target_link_options(tilesim_vanilla PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(tilesim_vanilla PROPERTIES SOVERSION 0 PUBLIC_HEADER sim/c_api/tilesim_vanilla.h
                      LINK_DEPENDS ${exports})
install(TARGETS tilesim_vanilla)

add_library(tilesim_native MODULE python/native.cpp)
target_link_libraries(tilesim_native PRIVATE tilesim_isa_execute nlohmann_json::nlohmann_json)
target_link_options(tilesim_native PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/python/exports.map
                    LINKER:--no-undefined)
# These targets go into the Python package when pip builds it.
install(TARGETS tilesim tilesim_native DESTINATION tilesim/native COMPONENT python EXCLUDE_FROM_ALL)
