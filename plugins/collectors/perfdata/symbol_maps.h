/*
 * The perf maps that simpleperf has copied into a recording, as files named perf-PID.map. No
 * mapping record refers to one: its symbols have runtime addresses, and are that process's JIT
 * code.
 */
#ifndef PROFKIT_PERFDATA_SYMBOL_MAPS_H
#define PROFKIT_PERFDATA_SYMBOL_MAPS_H

#include "base/table.h"
#include "recording.h"

typedef struct symbol_map {
    int32_t key; /* the pid */
    const char *path;
    uint32_t times_mapped;
} symbol_map;

typedef struct symbol_map_list {
    PK_TABLE(symbol_map) by_pid;
    uint32_t emitted;
} symbol_map_list;

/* Notes that the file with this path is one. */
void symbol_maps_add(recording *file, const char *path);

/* Emits the names and the mappings of those that have not been emitted yet. */
void symbol_maps_emit(recording *file);

/* Maps a process's code again if `record`, as a fork or an exec does, replaces its mappings. */
void symbol_maps_restore(recording *file, const pk_record *record);

void symbol_maps_clear(symbol_map_list *maps);

#endif
