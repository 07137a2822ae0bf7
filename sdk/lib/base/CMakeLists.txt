profkit_add_library(base
    SOURCES batch.c file_sort.c help.c labels.c mappings.c memory.c parse.c pool.c proc.c short_name.c
            sort.c stable_name.c system.c table.c text.c vector.c
    LIBRARIES pthread)
