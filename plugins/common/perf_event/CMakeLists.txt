profkit_add_library(perf_event
    SOURCES access.c aggregate.c attachment.c counter.c counts.c coverage.c cpu_limit.c describe.c drain.c
            engine.c file_copy.c mapped_file.c modules.c multiplexing.c moved_text.c plan.c quiet.c relay.c ring.c
            sampler.c thread_counters.c thread_tracker.c threads.c
    LIBRARIES profkit::base profkit::elf profkit::events profkit::perf_data profkit::sampler)
