# Each file uses only those that are listed before it.
profkit_add_plugin(SOURCES grouping.c sums.c calls.c metrics.c diff.c items.c tables.c gate.c
                           plugin.c
                   LIBRARIES m)
# Square roots become one instruction, so an optimised plugin does not load libm.
target_compile_options(processors-items PRIVATE -fno-math-errno)
