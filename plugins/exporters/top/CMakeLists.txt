# Each file uses only those that are listed before it.
profkit_add_plugin(SOURCES terminal.c recent.c tally.c rows.c annotation.c browser.c draw.c top.c
                   LIBRARIES profkit::listing m PACKAGES ncursesw)
