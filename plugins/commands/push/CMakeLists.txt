# Each file uses only those that are listed before it.
profkit_add_plugin(SOURCES files.c convert.c batch.c push.c
                   LIBRARIES profkit::fleet profkit::perf_data profkit::syntax
                   PACKAGES libxxhash zlib)
