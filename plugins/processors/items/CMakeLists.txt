# Each file uses only those that are listed before it.
profkit_add_plugin(SOURCES grouping.c inclusive.c sums.c calls.c metrics.c diff.c items.c tables.c own_code.c
                          growth.c edits.c causes.c gate.c plugin.c
                   LIBRARIES profkit::code profkit::export profkit::ownership m)
# Square roots become one instruction, so an optimised plugin does not load libm.
target_compile_options(processors-items PRIVATE -fno-math-errno)
