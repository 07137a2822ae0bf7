profkit_add_plugin(SOURCES filter.c LIBRARIES profkit::ownership)
