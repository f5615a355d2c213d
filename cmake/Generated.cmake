# These sources are generated when CMake configures, so that the linter finds them without a build.
set(generated ${PROJECT_BINARY_DIR}/generated)

# Writes a C++ initializer for each file: `row` with the file's @folder@, @stem@, @name@ and @text@ filled in.
function(embed_files target output row)
  file(GLOB paths CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(rows "")
  foreach(path IN LISTS paths)
    file(READ ${path} text)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    cmake_path(GET path STEM stem)
    cmake_path(GET path FILENAME name)
    string(CONFIGURE "${row}" filled @ONLY)
    string(APPEND rows "${filled},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${generated}/${output} CONTENT "@rows@" @ONLY)
  target_include_directories(${target} PRIVATE ${generated})
endfunction()

# The presets are compiled in, so that their names work wherever the command is installed.
embed_files(tilesim_support presets.inc [[Preset{"@folder@", "@stem@", R"yaml(@text@)yaml"}]] configs/*/*.yaml)
# The RTL is Verilated when a run needs it, with that run's parameters. Its text and the shim's are compiled in.
embed_files(tilesim_models_rtl sources.inc [[Embedded{"@name@", R"embedded(@text@)embedded"}]]
            models/rtl/sv/*.sv models/rtl/shim.?pp)

set(tflite_schema ${PROJECT_SOURCE_DIR}/workloads/import/tflite/tflite.fbs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tflite_schema})
execute_process(COMMAND ${FLATC} --cpp -o ${generated}/fresh ${tflite_schema} COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${generated}/fresh/tflite_generated.h ${generated}/tflite_generated.h ONLY_IF_DIFFERENT)
target_include_directories(tilesim_workloads_import SYSTEM PRIVATE ${generated} ${FLATBUFFERS_INCLUDE_DIR}
                           ${ONNX_INCLUDE_DIR})
