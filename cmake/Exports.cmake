# Lets other projects find the installed libraries with CMake or pkg-config. All paths are relative, so the prefix can
# be moved.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tilesim)
configure_package_config_file(cmake/tilesimConfig.cmake.in exports/tilesimConfig.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(exports/tilesimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/exports/tilesimConfig.cmake ${PROJECT_BINARY_DIR}/exports/tilesimConfigVersion.cmake
        DESTINATION ${package_folder})
install(EXPORT tilesim NAMESPACE tilesim:: FILE tilesimTargets.cmake DESTINATION ${package_folder})

function(install_pc_file name description requires flags)
  file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
  file(RELATIVE_PATH libdir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH includedir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(RELATIVE_PATH datadir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_DATADIR})
  configure_file(cmake/library.pc.in exports/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/exports/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install_pc_file(tilesim "Bit-exact casts and dot products, for C and for SystemVerilog's DPI" "" "")
install_pc_file(tilesim_vanilla "Convolutions on the simulated MAC array, as TVM's UMA calls them" "" "")
install_pc_file(tilesim_tlm "The vanilla accelerator as a TLM-2.0 block" systemc -DSC_CPLUSPLUS=${systemc_standard})
