tilesim_library(tilesim_import
  SOURCES bindings.cpp load.cpp scalesim_topology.cpp tflite_model.cpp tflite_names.cpp tflite_operators.cpp
          tflite_shapes.cpp tflite_tensors.cpp yaml_blocks.cpp yaml_conv.cpp yaml_hbc.cpp yaml_nodes.cpp
          yaml_operators.cpp yaml_overrides.cpp yaml_parameters.cpp yaml_plan.cpp yaml_tensors.cpp
          yaml_workload.cpp onnx/arithmetic_nodes.cpp onnx/cast_nodes.cpp onnx/constant_nodes.cpp
          onnx/folding.cpp onnx/inputs.cpp onnx/layout_nodes.cpp onnx/matrix_nodes.cpp onnx/model.cpp
          onnx/node.cpp onnx/obstacles.cpp onnx/proto/file.cpp onnx/proto/functions.cpp
          onnx/proto/tensors.cpp onnx/scalar_rules.cpp onnx/types.cpp
  USES tilesim_graph
  PRIVATE ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_compile_definitions(tilesim_import PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)

# Generated as CMake configures, so that the linter finds the header without a build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tflite.fbs)
execute_process(COMMAND ${FLATC} --cpp -o ${CMAKE_CURRENT_BINARY_DIR}/fresh ${CMAKE_CURRENT_SOURCE_DIR}/tflite.fbs
                COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/fresh/tflite_generated.h ${CMAKE_CURRENT_BINARY_DIR}/tflite_generated.h
     ONLY_IF_DIFFERENT)
target_include_directories(tilesim_import SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${FLATBUFFERS_INCLUDE_DIR}
                           ${ONNX_INCLUDE_DIR})
