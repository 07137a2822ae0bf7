find_program(PROTOC_C protoc-c REQUIRED NO_CMAKE_FIND_ROOT_PATH)
add_custom_command(OUTPUT simpleperf_file.pb-c.c simpleperf_file.pb-c.h
    COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} simpleperf_file.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS simpleperf_file.proto VERBATIM)

profkit_add_plugin(
    SOURCES chunks.c collector.c deferred.c event_names.c events.c facts.c files.c header.c hiperf.c
            input.c losses.c offcpu.c reader.c recording.c records.c sections.c simpleperf.c
            simpleperf_file.pb-c.c symbol_maps.c tracing.c walker.c
    LIBRARIES profkit::fields profkit::perf_data profkit::events
    PACKAGES libprotobuf-c libzstd zlib)
target_include_directories(collectors-perfdata SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
