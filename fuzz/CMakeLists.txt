# Every build with tests compiles readers.cpp, so that the linter sees it and it cannot rot.
add_library(tilesim_fuzz_targets OBJECT readers.cpp)
target_link_libraries(tilesim_fuzz_targets PUBLIC tilesim_workloads_import)

if(TILESIM_FUZZ)
  add_executable(fuzz_readers)
  target_link_libraries(fuzz_readers PRIVATE tilesim_fuzz_targets)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()
