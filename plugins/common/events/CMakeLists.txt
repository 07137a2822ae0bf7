profkit_add_library(events
    SOURCES cache.c catalogue.c events.c generic.c groups.c hybrid.c libpfm.c machine.c metrics.c names.c
            table_check.c syntax.c tables.c terms.c tracepoints.c
    LIBRARIES profkit::base profkit::dynamic)
if(PROFKIT_HAS_PFM)
    target_include_directories(profkit-events SYSTEM PRIVATE ${LIBPFM_HEADERS})
endif()
