add_library(profkit-client STATIC client.c control.c)
add_library(profkit::client ALIAS profkit-client)
set_target_properties(profkit-client PROPERTIES EXPORT_NAME client)
target_link_libraries(profkit-client PUBLIC profkit::sdk)
install(TARGETS profkit-client EXPORT profkit ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})

configure_file(profkit-client.pc.in profkit-client.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/profkit-client.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
