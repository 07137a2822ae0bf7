profkit_add_plugin(SOURCES annotation.c counters.c items.c json.c latencies.c run.c stacks.c writer.c
                   LIBRARIES profkit::export profkit::listing)
