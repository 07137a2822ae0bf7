profkit_add_plugin(SOURCES layout.c names.c php.c)

# It is also the SDK's example of a runtime, so it may use nothing from plugins/common.
set(example ${CMAKE_INSTALL_DATADIR}/profkit/examples/php)
install(FILES layout.c layout.h names.c names.h php.c DESTINATION ${example})
install(FILES example.cmake RENAME CMakeLists.txt DESTINATION ${example})
