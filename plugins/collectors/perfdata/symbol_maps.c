#include "symbol_maps.h"

#include "base/text.h"
#include "files.h"

#define PREFIX "perf-"
/* Symbols that are nearer to each other than this share a mapping. */
#define GAP_LIMIT 4096
/* A process rarely runs more programs than this, and each time costs a record for each mapping. */
#define TIMES_MAPPED_LIMIT 16

static const pk_module_identity anonymous = {.path = "//anon", .kind = PK_MODULE_ANONYMOUS};

void symbol_maps_add(recording *file, const char *path)
{
    if (!pk_starts_with(path, PREFIX))
        return;
    char *end;
    long number = strtol(path + strlen(PREFIX), &end, 10);
    if (number <= 0 || number > INT32_MAX || strcmp(end, ".map") != 0)
        return;
    int32_t pid = (int32_t)number;
    pk_table_put(&file->symbol_maps->by_pid, &pid, NULL)->path = recording_keep(file, path);
}

static void emit_mappings(recording *file, symbol_map *map, uint64_t time)
{
    if (map->times_mapped == TIMES_MAPPED_LIMIT)
        return;
    map->times_mapped++;
    pk_mapping_record *last = NULL;
    PK_EACH (symbol, &files_put(file, map->path)->symbols) {
        if (!last || symbol->start - last->start > last->length + GAP_LIMIT) {
            pk_mapping_record mapping = {PK_RECORD_HEADER(pk_mapping_record, PK_RECORD_MAPPING),
                                         anonymous, .start = symbol->start};
            mapping.header.pid = mapping.header.tid = map->key;
            mapping.header.time = time;
            last = pk_batch_add(&file->decoder.batch, &mapping.header);
        }
        uint64_t end = symbol->start + PK_MIN(symbol->length, UINT64_MAX - symbol->start);
        last->length = PK_MAX(last->length, end - last->start);
    }
}

void symbol_maps_emit(recording *file)
{
    symbol_map_list *maps = file->symbol_maps;
    for (; maps->emitted < maps->by_pid.count; maps->emitted++) {
        symbol_map *map = &maps->by_pid.rows[maps->emitted];
        files_emit_jit_names(file, files_put(file, map->path), &anonymous, map->key);
        emit_mappings(file, map, 0);
    }
}

void symbol_maps_restore(recording *file, const pk_record *record)
{
    bool is_fork = record->kind == PK_RECORD_FORK && record->pid == record->tid;
    bool is_exec = record->kind == PK_RECORD_THREAD_NAME && record->flags & PK_THREAD_EXEC;
    symbol_map *map =
        is_fork || is_exec ? pk_table_find(&file->symbol_maps->by_pid, &record->pid) : NULL;
    if (map && map->times_mapped)
        emit_mappings(file, map, record->time);
}

void symbol_maps_clear(symbol_map_list *maps)
{
    pk_table_clear(&maps->by_pid);
}
