profkit_add_library(symbolize SOURCES inlines.c lines.c names.c queries.c split.c symbols.c units.c
                    LIBRARIES profkit::elf profkit::golang)
