profkit_add_library(base
    SOURCES memory.c pool.c sort.c system.c table.c text.c vector.c
    INSTALLED_HEADERS cursor.h memory.h pool.h system.h table.h text.h vector.h
    LIBRARIES pthread)
