profkit_add_plugin(SOURCES code.c command.c frames.c inbox.c isolate.c leaf.c log.c node.c
                   LIBRARIES profkit::v8 ${CMAKE_DL_LIBS})

# It is loaded into other people's programs, whose C library may be older than ours or another one.
# So it names no library and no version of a symbol, and has no sanitizer.
add_library(node-preload MODULE preload.c)
target_compile_options(node-preload PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS
                       -U_TIME_BITS -fno-stack-protector)
target_link_options(node-preload PRIVATE -fno-sanitize=all -nostdlib)
# With the suffix .so it would be taken for a plugin.
set_target_properties(node-preload PROPERTIES PREFIX "" OUTPUT_NAME node SUFFIX .preload
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PROFKIT_PLUGIN_DIR}/runtimes)
install(TARGETS node-preload LIBRARY DESTINATION ${PROFKIT_PLUGIN_DIR}/runtimes)
