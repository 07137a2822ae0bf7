profkit_add_library(perf_writer
    SOURCES container.c mappings.c names.c records.c samples.c sections.c tracing.c writer.c
    LIBRARIES profkit::perf_data profkit::elf profkit::events
    PACKAGES libzstd)
