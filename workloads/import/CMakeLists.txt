tilesim_library(tilesim_import
  SOURCES load.cpp scalesim_topology.cpp tflite_model.cpp tflite_names.cpp tflite_operators.cpp
          tflite_shapes.cpp tflite_tensors.cpp yaml_conv.cpp yaml_hbc.cpp yaml_operators.cpp yaml_plan.cpp
          yaml_tensors.cpp yaml_workload.cpp
  USES tilesim_graph)

# Generated as CMake configures, so that the linter finds the header without a build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tflite.fbs)
execute_process(COMMAND ${FLATC} --cpp -o ${CMAKE_CURRENT_BINARY_DIR}/fresh ${CMAKE_CURRENT_SOURCE_DIR}/tflite.fbs
                COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/fresh/tflite_generated.h ${CMAKE_CURRENT_BINARY_DIR}/tflite_generated.h
     ONLY_IF_DIFFERENT)
target_include_directories(tilesim_import SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${FLATBUFFERS_INCLUDE_DIR})
