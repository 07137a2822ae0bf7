profkit_add_library(base SOURCES memory.c pool.c system.c table.c text.c vector.c LIBRARIES pthread)
