profkit_add_library(perf_event
    SOURCES access.c attachment.c counter.c coverage.c describe.c drain.c engine.c ledger.c
            modules.c newborns.c offspring.c plan.c relay.c ring.c sampler.c tally.c threads.c
    LIBRARIES profkit::base profkit::elf profkit::events profkit::perf_data)
