profkit_add_plugin(SOURCES command.c door.c entries.c plugin.c process.c regions.c strangers.c
                   LIBRARIES profkit::elf profkit::perf_event profkit::preload profkit::ptrace
                             profkit::runtime)

profkit_add_preload(heap preload/hooks.c preload/new.c preload/recorder.c preload/ring.c
                    preload/sampled.c)
target_include_directories(heap-preload PRIVATE ${PROJECT_SOURCE_DIR}/plugins/common
                           ${PROJECT_SOURCE_DIR}/sdk/include ${PROJECT_SOURCE_DIR}/sdk/lib)
# A hook must jump to its slow path, or it would be the leaf of every stack.
target_compile_options(heap-preload PRIVATE -O2 -fno-plt -fno-builtin -ftls-model=initial-exec)
target_link_libraries(heap-preload PRIVATE gcc)
