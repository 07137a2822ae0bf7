profkit_add_plugin(SOURCES distribution.c latency.c)
