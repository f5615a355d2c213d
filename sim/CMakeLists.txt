tilesim_library(tilesim_sim
  SOURCES accuracy.cpp algorithm_choice.cpp architecture_json.cpp architecture_text.cpp caveats.cpp diagnoser.cpp
          diagnosis_table.cpp figures.cpp footprint.cpp operator_report.cpp operator_table.cpp
          program_source.cpp report.cpp report_json.cpp report_table.cpp run.cpp saved_tensors.cpp
          simulation.cpp slow_paths.cpp trace.cpp unit_check.cpp
          cli/arguments.cpp cli/cast_command.cpp cli/commands.cpp cli/compare_command.cpp
          cli/cosim_command.cpp cli/dot_command.cpp cli/eval_command.cpp cli/formats_command.cpp
          cli/number_flags.cpp cli/run_command.cpp cli/run_flags.cpp cli/show_command.cpp
          cli/sweep_command.cpp compare/cells.cpp compare/layers.cpp compare/table.cpp eval/batch_runner.cpp
          eval/budget.cpp eval/evaluation.cpp eval/recipe.cpp eval/results.cpp eval/samples.cpp
          eval/scorer.cpp pages/chart.cpp pages/html.cpp pages/layer_chart.cpp pages/numerics_panels.cpp
          pages/performance_panels.cpp pages/run_page.cpp pages/sweep_page.cpp sweep/points.cpp
          sweep/preparation.cpp sweep/results.cpp sweep/sweep_file.cpp sweep/sweep_folder.cpp sweep/task.cpp
  USES tilesim_drivers tilesim_import tilesim_machine tilesim_reference
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(tilesim_sim PRIVATE TILESIM_VERSION="${PROJECT_VERSION}")

add_executable(tilesim cli/main.cpp)
target_link_libraries(tilesim PRIVATE tilesim_sim)
set_target_properties(tilesim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS tilesim)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/c_api/exports.map)
add_library(tilesim_vanilla SHARED c_api/tilesim_vanilla.cpp)
target_include_directories(tilesim_vanilla INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c_api>)
target_link_libraries(tilesim_vanilla PRIVATE tilesim_drivers tilesim_machine)
target_compile_definitions(tilesim_vanilla PRIVATE TILESIM_DEFAULT_ARCH="vanilla")
# It cannot be unloaded, because SystemC keeps pointers to its modules.
target_link_options(tilesim_vanilla PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(tilesim_vanilla PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      SOVERSION 0 PUBLIC_HEADER c_api/tilesim_vanilla.h LINK_DEPENDS ${exports})
install(TARGETS tilesim_vanilla)
