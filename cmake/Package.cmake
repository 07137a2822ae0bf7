# What is installed beside the code, and the Debian package that CPack makes of it all.

install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/profkit)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES packaging/profkit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME profkit
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# The unit has absolute paths, and CPack and `cmake --install --prefix` choose the prefix late.
install(CODE "
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
    cmake_path(APPEND prefix [[${CMAKE_INSTALL_BINDIR}]] OUTPUT_VARIABLE bindir)
    cmake_path(APPEND prefix [[${CMAKE_INSTALL_DATADIR}]] OUTPUT_VARIABLE datadir)
    set(unit \${prefix}/lib/systemd/system/profkit.service)
    configure_file([[${PROJECT_SOURCE_DIR}/packaging/profkit.service.in]] \$ENV{DESTDIR}\${unit}
                   @ONLY NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \${unit})")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGING_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debianize.cmake)
set(CPACK_PROFKIT_STRIP ${CMAKE_STRIP})
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The profkit project <maintainers@profkit.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "plugin-based profiler for Linux")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"profkit samples and counts events with whole call stacks, reads and writes
perf.data, and reports as text, HTML, JSON, pprof and profiles for BOLT.

This package also has the SDK for plugins and the client library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# debianize.cmake works out Depends. Valgrind would bring gdb, and with it ncurses and curl.
get_property(recommends GLOBAL PROPERTY PROFKIT_RECOMMENDS)
get_property(suggests GLOBAL PROPERTY PROFKIT_SUGGESTS)
list(APPEND suggests bash-completion bolt-19 libc6-dbg valgrind)
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
list(JOIN suggests ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
include(CPack)
