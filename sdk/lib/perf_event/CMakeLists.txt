profkit_add_library(perf_event
    SOURCES access.c attachment.c counter.c describe.c drain.c ledger.c modules.c newborns.c
            offspring.c plan.c relay.c ring.c sampler.c tally.c threads.c
    INSTALLED_HEADERS counter.h sampler.h
    LIBRARIES profkit::base profkit::elf profkit::events profkit::perf_data)
