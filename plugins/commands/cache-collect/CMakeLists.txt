profkit_add_plugin(SOURCES cache_collect.c LIBRARIES profkit::syntax)
