set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(tilesim_native MODULE native.cpp)
target_link_libraries(tilesim_native PRIVATE tilesim_numerics nlohmann_json::nlohmann_json)
target_link_options(tilesim_native PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)

# Into the package, when pip builds it.
install(TARGETS tilesim tilesim_native DESTINATION tilesim/native COMPONENT python EXCLUDE_FROM_ALL)
