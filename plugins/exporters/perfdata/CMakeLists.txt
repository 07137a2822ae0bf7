profkit_add_plugin(
    SOURCES container.c exporter.c mappings.c names.c records.c samples.c sections.c tracing.c
    LIBRARIES profkit::perf_data profkit::elf profkit::events
    PACKAGES libzstd)
