include(CMakePackageConfigHelpers)

add_library(profkit-sdk INTERFACE)
add_library(profkit::sdk ALIAS profkit-sdk)
set_target_properties(profkit-sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(profkit-sdk INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

profkit_add_folders(lib/*)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/profkit)
configure_package_config_file(profkit-config.cmake.in profkit-config.cmake
    INSTALL_DESTINATION ${package_dir} PATH_VARS PROFKIT_PLUGIN_DIR)
write_basic_package_version_file(profkit-config-version.cmake COMPATIBILITY AnyNewerVersion)

# The .pc file finds the prefix from its own place, so that an installed tree can be moved.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
configure_file(profkit.pc.in profkit.pc @ONLY)

add_subdirectory(client)

install(TARGETS profkit-sdk EXPORT profkit)
install(EXPORT profkit NAMESPACE profkit:: FILE profkit-targets.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/profkit-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/profkit-config-version.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/profkit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY include/profkit DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# An installed header can never change. These serve only the host and the bundled plugins.
set(private file_sort help labels mappings parse proc short_name stable_name status)
list(JOIN private "|" private)
install(DIRECTORY lib DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/profkit FILES_MATCHING PATTERN *.h
        REGEX "/base/(${private})\\.h$" EXCLUDE)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/profkit)
install(DIRECTORY clients DESTINATION ${CMAKE_INSTALL_DATADIR}/profkit PATTERN __pycache__ EXCLUDE)
