profkit_add_plugin(SOURCES counters.c items.c json.c run.c stacks.c writer.c
                   LIBRARIES profkit::export)
