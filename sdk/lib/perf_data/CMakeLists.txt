profkit_add_library(perf_data
    SOURCES batch.c chunk.c chunk_layout.c decoder.c fields.c file.c samples.c sideband.c
            ticks.c
    LIBRARIES profkit::base)
