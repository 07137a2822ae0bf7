# The generator runs on the build machine, also when cross-compiling.
find_program(PROTOC_C protoc-c REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/protobuf)
file(MAKE_DIRECTORY ${generated})
foreach(schema hiperf perfetto perfprofd pprof)
    add_custom_command(OUTPUT ${generated}/${schema}.pb-c.c ${generated}/${schema}.pb-c.h
        COMMAND ${PROTOC_C} --c_out=${generated} ${schema}.proto
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS ${schema}.proto VERBATIM)
    list(APPEND schema_code ${generated}/${schema}.pb-c.c)
    install(FILES ${schema}.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/profkit/proto)
endforeach()

profkit_add_library(protobuf SOURCES message.c ${schema_code} LIBRARIES profkit::base
                    PACKAGES libprotobuf-c)
target_include_directories(profkit-protobuf PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
