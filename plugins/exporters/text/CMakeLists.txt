profkit_add_plugin(SOURCES annotation.c calls.c catalogue.c causes.c counters.c header.c intervals.c
                           items.c keys.c latency.c page.c shorten.c table.c text.c
                   LIBRARIES profkit::export profkit::listing)
