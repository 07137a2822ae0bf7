profkit_add_library(perf_data
    SOURCES chunk.c chunk_layout.c decoder.c fields.c file.c recognize.c samples.c
            sideband.c ticks.c
    LIBRARIES profkit::base)
