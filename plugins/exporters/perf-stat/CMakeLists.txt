profkit_add_plugin(SOURCES line.c perf_stat.c rows.c LIBRARIES profkit::export m)
