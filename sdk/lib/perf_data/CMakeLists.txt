profkit_add_library(perf_data SOURCES batch.c decoder.c fields.c samples.c sideband.c
                    LIBRARIES profkit::base)
