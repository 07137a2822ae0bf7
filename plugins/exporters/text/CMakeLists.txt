profkit_add_plugin(SOURCES calls.c catalogue.c counters.c header.c intervals.c items.c keys.c page.c
                           shorten.c table.c text.c)
